import pytest
import torch
from torch import nn

from photocontext.core.errors import StudyError
from photocontext.core.profiles import Schedule
from photocontext.core.training import LSTM, fit


class Walker(nn.Module):
    """One weight, whose loss is its distance from the batch's numbers."""

    def __init__(self):
        super().__init__()
        self.weight, self.dropout = nn.Parameter(torch.zeros(1)), nn.Dropout(0.2)

    def forward(self, batch):
        return (self.weight - self.dropout(batch)).abs()


def train(checkpoint, schedule, dies_in_epoch=None, val=0.3):
    model, epochs = Walker(), []

    def batches(rng):
        epochs.append(None)
        if len(epochs) == dies_in_epoch:
            raise KeyboardInterrupt
        return [torch.tensor(rng.normal(10, 20, 64)).float()]

    history = fit(model, batches, lambda: [torch.tensor([val])], schedule, 0, checkpoint)
    return model, history, len(epochs)


def test_the_schedule_decays_stops_and_keeps_the_best_epoch(tmp_path):
    # Training pulls the weight upwards by about 0.1 an epoch, past the validation set's 0.3.
    model, history, _ = train(tmp_path / "c", Schedule(learning_rate=0.1))
    best = history.val_loss.idxmin()
    assert 0 < best < 6
    assert len(history) == best + 1 + 10
    assert history.learning_rate.tolist() == pytest.approx([0.1] * (best + 1 + 5) + [0.08] * 5)
    assert abs(model.weight.item() - 0.3) == pytest.approx(history.val_loss.min(), abs=1e-6)


def test_a_resumed_run_equals_an_unbroken_one_and_a_finished_one_only_loads(tmp_path):
    schedule = Schedule(learning_rate=0.1)
    unbroken, history, epochs = train(tmp_path / "unbroken", schedule)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", schedule, dies_in_epoch=6)
    for epochs_left in (epochs - 5, 0):
        resumed, resumed_history, run = train(tmp_path / "broken", schedule)
        assert run == epochs_left
        assert resumed_history.equals(history)
        assert resumed.weight.item() == unbroken.weight.item()


def test_a_loss_that_is_not_a_number_stops_training(tmp_path):
    with pytest.raises(StudyError, match="diverged"):
        train(tmp_path / "c", Schedule(), val=float("nan"))


def test_an_lstm_stays_in_full_precision_under_autocast():
    lstm, inputs = LSTM(3, 3), torch.rand(2, 3).bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        states = lstm(inputs)[0]
    assert states.equal(torch.nn.LSTM.forward(lstm, inputs.float())[0])
