# Trains the network behind the method `pretrained`, whose shipped weights come from these settings.
# docs/networks.md explains the keys, and how to train on a prior of your own.

seed: 1
shard_size: 1000

experiments:
  pretrain:
    markets: 160000
    prior:
      sentiment.levels:
        weights: [11, 4, 37, 13, 13, 6, 11, 5]
        choose: # two to five states, each with even or uneven levels
          - [1, -1]
          - [uniform: [0, 1.5], uniform: [-1.5, 0]]
          - [1, 0, -1]
          - [uniform: [0.4, 1.8], uniform: [-0.8, 0.8], uniform: [-1.8, -0.4]]
          - [1.5, 0.5, -0.5, -1.5]
          - [uniform: [1, 2.2], uniform: [0, 1.3], uniform: [-1.3, 0], uniform: [-2.2, -1]]
          - [2, 1, 0, -1, -2]
          - [uniform: [1.5, 2.5], uniform: [0.5, 1.5], uniform: [-0.5, 0.5], uniform: [-1.5, -0.5], uniform: [-2.5, -1.5]]
      sentiment.strength:
        weights: [3, 70, 27]
        choose: [log_uniform: [0.01, 0.07], log_uniform: [0.07, 2], log_uniform: [0.8, 1.25]]
      sentiment.stay:
        weights: [6, 12, 38, 14, 13, 17]
        choose: [[0.4, 0.8], [0.8, 0.95], [0.94, 0.985], [0.97, 1], [0.98, 0.995], [0.99, 0.999]]
      market.steps:
        weights: [25, 62, 13]
        choose: [log_uniform: [40, 500], log_uniform: [500, 2000], log_uniform: [2000, 8000]]
      market.agents:
        weights: [30, 67, 3]
        choose: [log_uniform: [20, 200], log_uniform: [200, 2000], log_uniform: [2000, 8000]]
      market.start_price: # at 100, cash and shares balance under a sentiment of 0
        weights: [80, 8, 12]
        choose: [100, log_uniform: [80, 125], log_uniform: [33, 300]]
      market.participation:
        weights: [80, 15, 5]
        choose:
          - 0.1
          - log_uniform: [0.03, 0.4]
          - {levels: [log_uniform: [0.02, 0.1], log_uniform: [0.1, 0.4]], stay: [0.95, 0.998]}
      market.volatility:
        weights: [40, 17, 8, 15, 10, 10]
        choose:
          - {mean: {uniform: [0.015, 0.026]}, sd: {uniform: [0.002, 0.008]}}
          - {mean: {log_uniform: [0.004, 0.08]}, sd: {log_uniform: [0.0002, 0.004]}}
          # Chains that jump between any two levels
          - {levels: [1, uniform: [1.5, 6]], strength: &calmest {log_uniform: [0.006, 0.025]}, stay: [0.95, 0.999]}
          - {levels: [1, uniform: [1.3, 3], uniform: [3, 8]], strength: *calmest, stay: [0.97, 0.998]}
          - levels: [1, uniform: [1.2, 2.2], uniform: [2.2, 4], uniform: [4, 9]]
            strength: *calmest
            stay: [0.97, 0.998]
          # A chain that moves one level at a time, and is seldom at the top
          - levels: [1, uniform: [1.2, 1.8], uniform: [1.8, 3], uniform: [3, 5], uniform: [5, 9]]
            strength: *calmest
            matrix:
              - [0.992, 0.008, 0, 0, 0]
              - [0.008, 0.984, 0.008, 0, 0]
              - [0, 0.012, 0.98, 0.008, 0]
              - [0, 0, 0.016, 0.976, 0.008]
              - [0, 0, 0, 0.03, 0.97]
      market.groups:
        weights: [95, 5]
        choose: [[share: 1], [share: 0.6, {share: 0.4, sentiment: 0}]] # some agents may ignore the sentiment
      observe.noise:
        weights: [70, 30]
        choose: [0, log_uniform: [0.004, 0.05]]
      observe.every:
        weights: [94, 6]
        choose: [1, log_uniform: [2, 20]]
    training:
      updates: 66000
      learning_rate: 0.003
      sharpening: 1.1 # the usual markets, with even levels around the start price, are easier than the average
      accelerator: cpu

  pretrain_check: # the new weights beside the shipped ones, in the sentiment paper's section 3
    replicates: 100
    methods: [{retrained: {use: pretrained, weights: pretrain}}, pretrained]
