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

  # On the order book, where agents react to prices. docs/realism.md says what these found.
  book: # section 3's agents
    market: {mechanism: book}
    methods: &with_flow [switching, {flow: {use: switching, signals: [volume, flow]}}, oracle]
    stylised_facts: sp500

  lifelike_book:
    preset: lifelike_book
    replicates: 20
    methods: *with_flow
    stylised_facts: sp500

  # One kind of agent takes the place of more and more of section 3's.
  makers: &crowded
    replicates: 20
    market: {mechanism: book, groups: [{kind: sentiment}, {kind: maker, share: 0.1}]}
    grid: {market.groups.1.share: [0.1, 0.3, 0.6]}
    methods: *with_flow
    stylised_facts: sp500

  fundamentalists:
    <<: *crowded
    market: {mechanism: book, groups: [{kind: sentiment}, {kind: fundamentalist, share: 0.1}]}

  chartists:
    <<: *crowded
    market: {mechanism: book, groups: [{kind: sentiment}, {kind: chartist, share: 0.1}]}
