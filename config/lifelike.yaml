# Recovering the sentiment where returns look real: `marketmood run lifelike`. docs/findings.md says what this found.

seed: 7

side_by_side: [paper, lifelike, stormy, noisy, faint, sparse]

experiments:
  paper: # the sentiment paper's section 3, whose returns have an autocorrelation near 0.6
    methods: &methods [switching, pretrained, oracle, majority]

  lifelike: # a weak, lasting sentiment under clustered volatility, with returns like those of the S&P 500
    preset: lifelike
    methods: *methods

  # Each of the next four changes one thing in section 3.
  stormy:
    market:
      volatility: {levels: [0.015, 0.03, 0.07], stay: 0.99}
    methods: *methods

  noisy:
    observe: {noise: 0.02}
    methods: *methods

  faint:
    sentiment: {strength: 0.1}
    methods: *methods

  sparse:
    market: {agents: 50}
    methods: *methods
