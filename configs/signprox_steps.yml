# The grid from which configs/signprox.yml takes its steps, on other seeds than that study reports.
objective:
  - deconv_phase: {tol: 0, budget: 60}
dataset:
  - phase_retrieval: {size: 50}
solver:
  - SPGM: &grid
      sampling: noise
      density: [1.0, 0.1]
      step: [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5]
  - signProx: *grid
seed: 1000
n-repetitions: 3
# 59 points end at iteration 1,094.
max-runs: 59
output: signprox_steps
