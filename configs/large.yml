# Ten million samples and 1,024 taps, in under 2 GB.
objective:
  - deconv_phase: {tol: 1.0e-8, budget: 30}
dataset:
  - simulated: {n_signals: 10, n_samples: 1000000, taps: 1024, correlation: 0.95, reg: 1.0e-4}
solver: [PAMO, AMO]
no-timeout: true
output: large
