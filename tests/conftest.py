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
def precision_command(capsys):
    """Run the command in this process, and give its exit code, stdout and stderr."""
    from precision.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
