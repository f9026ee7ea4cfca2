import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(params=["never", "always"])
def compile_policy(request, monkeypatch):
    """Run a test once in NumPy and once compiled."""
    monkeypatch.setenv("PRECISION_COMPILE", request.param)


@pytest.fixture
def precision_command(capsys, monkeypatch):
    """Run the command in this process, and give its exit code, stdout and stderr.

    A page gets no time to find a cure, so that what it says does not depend on the machine's speed.
    """
    from precision.cli import best_cure, main

    monkeypatch.setattr(best_cure, "LEAST_SECONDS", 0)
    monkeypatch.setattr(best_cure, "MEASUREMENTS", 0)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
