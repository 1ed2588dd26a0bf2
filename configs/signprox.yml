objective:
  - deconv_phase: {tol: 0, budget: 60}
dataset:
  - phase_retrieval: {size: 50}
solver:
  - SPGM: {sampling: noise, density: 1.0}
