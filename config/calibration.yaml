# Could these models have made the S&P 500 and the NASDAQ, and is there a sentiment in them?
# `marketmood run calibration`. docs/calibration.md has every key, and docs/real-sentiment.md the results.
seed: 7
shard_size: 25

experiments:
  indices:
    prices: [sp500, nasdaq]
    calibrate:
      market: {simulations: 6000, checks: 300}
      # A constant fundamental cannot follow an index for twenty years, so here it trails the price.
      franke_westerhoff:
        priors: {follow: {log_uniform: [0.001, 0.2]}, drift: [-0.005, 0.005]}
      # The paper has 40 agents, which takes five times as long.
      herding: {fixed: {agents: 15}, draws: 400}
      herding_sv: {fixed: {agents: 15}, draws: 400}

    sentiment_test:
      train: 0.5
      beside: [garch, gjr, herding, herding_sv]
      # Markets with clustered volatility, heavy tails and leverage, and a sentiment of each strength.
      markets: {preset: lifelike, market: {groups: [{fear: 2}]}}
      strengths: [0, 0.1, 0.2, 0.4]
      replicates: 50
