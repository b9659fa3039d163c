import os

from hypothesis import settings

from marketmood.core.threads import ONE_THREAD

# Tests run side by side, so each keeps to one thread.
os.environ.update(ONE_THREAD)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
