"""Real measurements with a known graph. They are not ours to ship, so these tests may skip."""

import pytest

import csilcsl_core as cl
from findings import measured, sachs
from model.tables import above

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not measured.FOLDER.exists(), reason="The measurements are absent"),
]


def test_a_light_sensor_gets_its_causes_and_no_other_sensor():
    record = cl.Study(measured.light_tunnel(), "ir_3", cl.Settings(strategy="passive")).rounds[0]
    causes = "red", "green", "blue", "pol_1", "pol_2", "t_ir_3", "diode_ir_3"
    found = {edge for edge in above(record, 0.5) if "ir_3" in edge}
    assert {(cause, "ir_3") for cause in causes} <= found <= measured.light_tunnel_edges()


@pytest.mark.parametrize("hidden_causes", [False, True])
def test_cells_shuffled_within_their_files_show_no_edge_at_the_target(hidden_causes):
    settings = cl.Settings(hidden_causes=hidden_causes)
    posterior = cl.Study(sachs.raw(shuffle_seed=0), "Erk", settings).rounds[0].posterior
    for kind in posterior.edges + posterior.edges.T - posterior.feedback, posterior.confounded:
        assert kind["Erk"].max() < 0.5
