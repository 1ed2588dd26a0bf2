objective:
  - deconv_phase: {tol: 1.0e-3, budget: 20}
dataset:
  - phase_retrieval: {operator: coded_diffraction, size: 512, ratio: 4}
solver:
  - SPGM: {n_workers: 4, precision: 32}
  - signProx: {n_workers: 4, precision: 32}
  - signProx: {n_workers: 4, aggregate: vote}
output: distributed
