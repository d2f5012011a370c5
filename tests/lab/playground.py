"""Drives the playground through `Lab.dispatch`, as its page does."""

from urllib.parse import urlencode

from glassnet.lab import messages
from glassnet.lab.api import Lab
from glassnet.lab.messages import ApplyAction, OpenRun
from glassnet.lab.playground.messages import ExportRun, FindRemedy, UploadTable
from glassnet.lab.playground.view import create_playground_view


def create_lab():
    return Lab([create_playground_view()])


def upload_table(lab, content, name="mine.csv"):
    """Return the query of a run on the table."""
    uploaded = lab.dispatch(UploadTable(name, content))
    values = {"data": "table", "table": uploaded.fingerprint, "target": uploaded.default_target}
    return urlencode(values)


class PlaygroundClient:
    def __init__(self, query, lab=None):
        self.lab, self._run_id = lab or create_lab(), str(id(self))
        opened = self.lab.dispatch(OpenRun("playground", self._run_id, query))
        self.metadata, self.state = opened.metadata, opened.state
        self._finish_seek()

    def apply_action(self, action):
        self.state = self.lab.dispatch(ApplyAction(self._run_id, action)).state
        return self._finish_seek()

    def play_until(self, update_count, frame_size=250):
        """Return the state at `update_count`, or at the update where playback stops."""
        while self.state.update_count < update_count:
            remaining = update_count - self.state.update_count
            if self.apply_action(messages.Play(min(frame_size, remaining))).stopped:
                break
        return self.state

    def find_remedy(self):
        request = FindRemedy(self._run_id, self.state.diagnostic.kind)
        while (status := self.lab.dispatch(request)).is_pending:
            pass
        return status.remedy

    def export_file(self, kind):
        return self.lab.dispatch(ExportRun(self._run_id, kind)).content

    def _finish_seek(self):
        while self.state.seek_target:
            self.state = self.lab.dispatch(ApplyAction(self._run_id, messages.Resume())).state
        return self.state
