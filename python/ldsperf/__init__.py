"""A client of ldsperf, which prices and audits AMD GPU kernels with no GPU.

The functions here share one `Client`. It calls the service that LDSPERF_URL names, or else runs the `ldsperf` on PATH.
"""

from .client import Client
from .errors import Error, Fault, RequestError, UnavailableError

__version__ = "0.2.0"

_shared = Client()
analyze = _shared.analyze
simulate = _shared.simulate
optimize = _shared.optimize
waitcount = _shared.waitcount
schedule = _shared.schedule
audit = _shared.audit
fix = _shared.fix
compare = _shared.compare
deduplicate = _shared.deduplicate
targets = _shared.targets

__all__ = [
    "Client",
    "Error",
    "Fault",
    "RequestError",
    "UnavailableError",
    "analyze",
    "audit",
    "compare",
    "deduplicate",
    "fix",
    "optimize",
    "schedule",
    "simulate",
    "targets",
    "waitcount",
]
