# Vu and Raich's experiment, run until the distance to the solution is below 1e-8.
objective:
  - deconv_phase: {tol: 1.0e-20, budget: 60}
dataset:
  - digits: {n_signals: 10}
solver: [GD, AGD, MO, AMO, Newton]
n-repetitions: 3
no-timeout: true
output: momentum
