# Rules for experiments on real prices.
