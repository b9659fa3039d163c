include: "workflow/Snakefile"


# An include never sets the default target.
if workflow.modifier.is_main_snakefile():
    workflow.default_target = "all"
