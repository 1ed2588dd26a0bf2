# How often each solver recovers the phantom, against the measurements per unknown.
objective:
  - deconv_phase: {tol: 1.0e-8, budget: 0.7}
dataset:
  - phase_retrieval: {size: 32, reg: 1.0e-4, ratio: [0.4, 0.5, 0.6, 0.8, 1.2, 1.6, 2.0, 3.0, 4.0, 6.0]}
solver: [PGM, APGM, Homotopy, RAF, GerchbergSaxton]
n-repetitions: 10
output: recovery
