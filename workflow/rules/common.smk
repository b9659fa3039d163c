from marketmood.pipeline.wiring import Wiring

ENVIRONMENT = Path(str(workflow.current_basedir), "../../envs/marketmood.yaml").resolve()

# There is no `configfile:`, because a user's experiments replace the paper's and must not merge with them.
wiring = Wiring(config, workflow, ENVIRONMENT)


def shown(name):
    """A published file, with its caption and place in `snakemake --report`."""
    path = Path(name)
    if path.suffix not in (".png", ".csv", ".html"):
        return wiring.folder / name
    return report(
        str(wiring.folder / name),
        caption=wiring.caption(name) or f"../report/{path.suffix[1:]}.rst",
        category={".png": "Figures", ".csv": "Tables", ".html": "Pages"}[path.suffix],
        labels={"name": str(path.with_suffix("")).partition("/")[2] or path.stem},
    )
