"""What packages name in ``numba.core.caching``. Ferrule's own cache uses none of it."""

__all__ = ["IndexDataCacheFile", "NullCache"]


class NullCache:
    """A cache that keeps nothing."""

    cache_path = None


class IndexDataCacheFile:
    """Numba's format for cache files. It can be subclassed, but not instantiated."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError("Ferrule does not read or write Numba's cache files")
