import pytest
from made_up import calibrations

CALIBRATIONS = calibrations()


@pytest.fixture(params=CALIBRATIONS)
def calibration(request):
    return CALIBRATIONS[request.param]
