# The grid from which configs/distributed.yml takes its steps, on another seed. One process gives the same iterates.
objective:
  - deconv_phase: {tol: 1.0e-2, budget: 60}
dataset:
  - phase_retrieval: {operator: coded_diffraction, size: 512, ratio: 4}
solver:
  - SPGM: &grid
      blocks: 4
      precision: 32
      step: [null, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1.0]
  - signProx:
      <<: *grid
      aggregate: [mean, vote]
seed: 1000
# 40 points end at iteration 174.
max-runs: 40
output: distributed_steps
