"""For testing a layer without trained weights or real inputs."""

from infer._net import Net

__all__ = ["check_against_reference", "seed_inputs", "seed_missing_weights"]


def seed_missing_weights(net: Net) -> None:
    """Gives the layers that lack weights the same random ones on every call."""
    with net._host:
        net._engine.seed_missing_weights()


def seed_inputs(net: Net, low: float = -1, high: float = 1) -> None:
    """Fills the inputs with the same random values on every call."""
    with net._host:
        net._engine.seed_inputs(low, high)


def check_against_reference(net: Net, tolerance: float = 1e-4) -> None:
    """Checks the fast forms of a Net's layers against their own `forward`.

    It runs two clones on the inputs that `net` holds, one of them with `reference=True`. If a blob
    differs by more than `tolerance` times its largest magnitude, it raises an Error that names the
    first such blob, its layer, and both values.
    """
    fast = net._clone(lambda host: net._engine.clone_for_check(host, False))
    reference = net._clone(lambda host: net._engine.clone_for_check(host, True))
    fast.forward()
    reference.forward()
    fast._engine.require_same_blobs(reference._engine, tolerance)
