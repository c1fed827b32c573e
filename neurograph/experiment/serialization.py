"""Pickle a study's metric and options for other processes, together with the user's modules that they depend on."""

import pickle
import sys
import threading
from typing import Any

from neurograph.errors import OptionError
from neurograph.experiment.fingerprint import find_user_modules

_registry_lock = threading.Lock()  # cloudpickle's set of modules to pickle by value is global


def pickle_by_reference(value: Any) -> bytes:
    """Pickle `value` for this process. Unlike pickle, cloudpickle can hold a lambda, such as a schedule."""
    import cloudpickle

    try:
        with _registry_lock:
            return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError) as error:
        raise OptionError(
            f"Each run gets its own copy of the wiring, options and metric, but one cannot be pickled: {error}. "
            "Open a file or create a lock inside the function that uses it."
        ) from error


def pickle_by_value(value: Any) -> bytes:
    """Pickle `value` with the current contents of the user's modules that it depends on.

    A worker that imported them instead would miss an assignment such as `config.learning_rate = 0.1`, and a worker
    that is reused would miss a reload.
    """
    import cloudpickle

    modules = [module for module in find_user_modules(value) if sys.modules.get(module.__name__) is module]
    with _registry_lock:
        registered_names = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in modules if module.__name__ not in registered_names]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(value)
        except Exception:  # a module holds a lock or an open file, so it can only be imported
            pass
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
    return pickle_by_reference(value)
