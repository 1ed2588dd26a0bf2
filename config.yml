# The order of the plots on every page. Those in plots/ that are not named here come last.
plots:
  - winners
  - reconstructions
  - phases
  - probe
  - positions
  - digit_strip
  - leaderboard
  - settings
  - measured_rates
  - quality
  - kernels
  - cross_validation
  - convergence
  - communication
  - theory
  - residuals
  - tuning
  - validation
  - scaling
  - recovery
  - profiles

# The interactive page opens on the first view, or on the best fit of a sweep of reg. The other plots are in its menu.
plot_configs:
  Time:
    plot_kind: convergence
    convergence_metric: suboptimality
    convergence_cost: time
    scale: loglog
  Winners:
    plot_kind: winners
  Leaderboard:
    plot_kind: leaderboard
    leaderboard_cost: time
  Iterations:
    plot_kind: convergence
    convergence_metric: suboptimality
    convergence_cost: iterations
    scale: loglog
  Passes:
    plot_kind: convergence
    convergence_metric: suboptimality
    convergence_cost: passes
    scale: loglog
  Bits:
    plot_kind: communication
  Rates:
    plot_kind: theory
  Images:
    plot_kind: reconstructions
  Kernels:
    plot_kind: kernels
  Scores:
    plot_kind: validation
  Cross-validation:
    plot_kind: cross_validation
  Profiles:
    plot_kind: profiles
