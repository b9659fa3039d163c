from marketmood.pipeline.wiring import Wiring

ENVIRONMENT = Path(str(workflow.current_basedir), "../../envs/marketmood.yaml").resolve()

# There is no `configfile:`, because a user's experiments replace the paper's and must not merge with them.
wiring = Wiring(config, workflow, ENVIRONMENT)


