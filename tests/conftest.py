import gc
import os

# No folder can be made here, so only a test that names a cache of its own has one.
os.environ["XDG_CACHE_HOME"] = os.devnull
gc.set_threshold(100_000)  # as in a worker
