"""The dialogs that delete a profile, and that launch one in a terminal."""

from PySide6.QtWidgets import QWidget

from agent_box.text import gui as words
from agent_box_protocol.objects import ProfileInfo

from .. import wsl
from ..model.background import run_in_background
from ..model.profiles import ProfileModel
from ..widgets.controls import Label
from ..widgets.folder_field import FolderField
from ..widgets.form import FormDialog


class DeleteForm(FormDialog):
    def __init__(self, parent: QWidget, profile_model: ProfileModel, name: str) -> None:
        super().__init__(parent)

        def deleted(_: object) -> None:
            profile_model.reload()
            self.accept()

        self.arrange(
            words.DELETE_TITLE(name=name),
            words.DELETE(),
            lambda: profile_model.connection.call(
                self, "profile.delete", deleted, self.failed, name=name
            ),
            Label(words.DELETE_WARNING(), wrap=True),
        )
        self.submit.setProperty("kind", "danger")
        self.default_to_cancel()


class LaunchForm(FormDialog):
    def __init__(
        self, parent: QWidget, profile_model: ProfileModel, profile: ProfileInfo, resume: bool
    ) -> None:
        super().__init__(parent)
        self._profile_model, self._name, self._resume = profile_model, profile["name"], resume
        self.folder = FolderField(remote=bool(profile_model.connection.via))
        self.folder.suggest(profile["latest_cwd"])
        title = (words.RESUME_TITLE if resume else words.LAUNCH_TITLE)(name=self._name)
        self.arrange(title, words.OPEN_TERMINAL(), self._launch, self.folder)

    def _launch(self) -> None:
        name, resume = self._name, self._resume
        if folder := self.folder.text():
            run_in_background(
                self,
                lambda: wsl.launch_profile(name, folder, resume=resume),
                self._launched,
                self.failed,
            )
        else:
            self.refuse(words.NEED_FOLDER())

    def _launched(self, _: int) -> None:
        self._profile_model.reload()
        self.accept()
