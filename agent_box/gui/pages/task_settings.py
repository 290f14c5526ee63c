"""The settings of a new task. Each shows the value that will apply, and where it comes from."""

from contextlib import suppress
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from agent_box.core.settings.run_options import OF_RUN
from agent_box.text import gui as words
from agent_box.text import gui_review, gui_task
from agent_box.text import options as option_words
from agent_box.text.display.task_view import agent_name
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import ProjectInfo

from ..model import formats
from ..model.drafts import Draft
from ..model.profiles import ProfileModel
from ..model.usual_options import usual_options
from ..widgets import theme
from ..widgets.controls import Button, Dropdown, ElidedLabel, Label, captioned, restyle, set_shown
from ..widgets.folder_field import FolderField
from ..widgets.layout import as_widget, column, row
from ..widgets.option_fields import OptionFields, offered
from ..widgets.place_field import PLACE_OPTIONS, PlaceField, place_of

LOOK_AFTER_MS = 250


class TaskSettings(QWidget):
    """The project, profile and check are in sight, and the rest is folded away.

    What is folded away holds for one task, and `summary` names whatever of it is not the default.
    """

    def __init__(self, profile_model: ProfileModel, draft: Draft) -> None:
        super().__init__()
        self._profile_model, self._connection = profile_model, profile_model.connection
        self._draft, self._is_restored = draft, False
        self._is_batch = False
        self._project: ProjectInfo | None = None
        self.folder = FolderField(remote=bool(self._connection.via))
        self.profile, self.check = Dropdown(), OptionFields(("check",), 1)
        self.use_check = Button("", self._use_suggested_check)
        self.skip_check = Button(gui_task.SKIP_CHECK(), self._changed, "choice")
        self.skip_check.setCheckable(True)
        self.place, self.second_profile = PlaceField(), Dropdown()
        self._place_source = ElidedLabel(kind="small")
        self._usual_place = self.place.value()
        self.more = OptionFields(offered(OF_RUN, but=("check", *PLACE_OPTIONS)), 3)
        self.summary = Label(kind="small", wrap=True)
        for choice in (self.profile, self.place, self.second_profile):
            choice.setMinimumContentsLength(4)  # The row must fit the narrowest window.
        for button in (self.use_check, self.skip_check):
            restyle(button, compact="true")
        main = row(
            (self.folder, 4),
            (captioned(words.PROFILE(), self.profile), 3),
            (self.check, 4),
            gap=theme.APART,
        )
        where = row(
            (captioned(words.WORK_IN(), self.place, note=self._place_source), 1),
            (captioned(gui_review.COMPARE_WITH(), self.second_profile), 1),
            (QWidget(), 1),
            gap=theme.APART,
        )
        self.folded = as_widget(column(where, self.more, gap=theme.APART))
        below = row((self.summary, 1), self.use_check, self.skip_check)
        self.setLayout(column(main, below, self.place.warning, self.folded, gap=theme.APART))
        self.folded.hide()

        self._look_timer = QTimer(self)
        self._look_timer.setSingleShot(True)
        self._look_timer.timeout.connect(self.look_at_project)
        self.folder.entry.textChanged.connect(self._folder_changed)
        self.profile.currentIndexChanged.connect(self._follow_profile)
        self.second_profile.activated.connect(self._use_clones_to_compare)
        for choice in (self.place, self.second_profile):
            choice.currentIndexChanged.connect(self._changed)
        for fields in (self.check, self.more):
            fields.changed.connect(self._changed)
        profile_model.changed.connect(self._offer_profiles)
        self._changed()

    def params(self) -> dict[str, Any]:
        """Every parameter of the run but its folder. Raises `BoxError`, naming the field."""
        params = self.check.values() | self.more.values() | self.place.options()
        if self.skip_check.isChecked():
            params["check"] = ""
        if second := self.second_profile.value():
            return params | {"profiles": [self.profile.value(), second]}
        return params | {"profile": self.profile.value()}

    def reset(self) -> None:
        """After a start, only the choices that are in sight remain."""
        self.folder.entry.setModified(False)
        self.more.set_typed({})
        self.second_profile.choose("")
        self.place.choose(self._usual_place)
        self.skip_check.setChecked(False)
        self._changed()

    def set_batch(self, is_batch: bool) -> None:
        """Each job of a batch has a clone, and one profile."""
        was_batch, self._is_batch = self._is_batch, is_batch
        for choice in (self.place, self.second_profile):
            choice.setEnabled(not is_batch)
        if is_batch != was_batch:
            self.second_profile.choose("")
            self.place.choose("clone" if is_batch else self._usual_place)
        self._changed()

    def look_at_project(self) -> None:
        typed = self.folder.text()

        def found(project: ProjectInfo | None) -> None:
            if typed == self.folder.text():
                self._project = project
                self._changed()

        def ask(folder: str) -> None:
            # What is wrong with the folder is said when the task is started.
            self._connection.call(
                self, "project.show", found, lambda _: found(None), project=folder
            )

        if typed:
            self.folder.resolve(ask, lambda _: found(None))

    def _folder_changed(self) -> None:
        self._project = None
        self.skip_check.setChecked(False)
        self._look_timer.start(LOOK_AFTER_MS)
        self._changed()

    def _offer_profiles(self) -> None:
        agents = {
            name: agent_name(profile["agent_type"])
            for name, profile in self._profile_model.profiles.items()
            if profile["agent_type"]
        }
        is_first = not self.profile.count()
        self.profile.set_options({it: formats.join_with_dots(it, agents[it]) for it in agents})
        self.second_profile.set_options({"": gui_review.NOBODY(), **{it: it for it in agents}})
        if is_first and (hello := self._connection.hello):
            self.profile.choose(hello["default_profile"] or "")
        self._follow_profile()
        if not self._is_restored and (self._draft.get("prompt") or self._draft.get("attach")):
            self._restore(self._draft.get("settings", {}))
        self._is_restored = True

    def _restore(self, kept: dict[str, Any]) -> None:
        if self.profile.findData(kept.get("profile")) >= 0:
            self.profile.choose(kept["profile"])
        if kept.get("folder"):
            self.folder.enter(kept["folder"])
        self.place.choose(kept.get("place") or self.place.value())
        self.second_profile.choose(kept.get("second_profile", ""))
        self.skip_check.setChecked(bool(kept.get("skip_check")))
        for fields in (self.check, self.more):
            fields.set_typed(kept.get("options", {}))
        self._changed()

    def _profile_options(self) -> dict[str, Any]:
        profile = self._profile_model.profiles.get(self.profile.value())
        return dict(profile["options"]) if profile else {}

    def _follow_profile(self) -> None:
        """Suggest the profile's latest folder and its place, unless the user has chosen others."""
        profile = self._profile_model.profiles.get(self.profile.value())
        self.folder.suggest(profile["latest_cwd"] if profile else None)
        before, self._usual_place = self._usual_place, place_of(self._profile_options())
        if self.place.value() == before and not self._is_batch:
            self.place.choose(self._usual_place)
        self._use_clones_to_compare()
        self._changed()

    def _use_clones_to_compare(self) -> None:
        if self.second_profile.value() and self.place.value() in ("copy", "in_place"):
            self.place.choose("clone")

    def _use_suggested_check(self) -> None:
        self.check.set_typed({"check": (self._project and self._project["suggested_check"]) or ""})

    def _changed(self) -> None:
        place, stored = self.place.value(), self._profile_options()
        project = None if place == "scratch" else self._project
        typed: dict[str, Any] = self.place.options()
        with suppress(BoxError):  # What is half typed has no bearing on the other settings yet.
            typed |= self.more.values()
        usual = usual_options(self._connection.hello, stored, "profile", typed, project)
        for fields in (self.check, self.more):
            fields.show_usual(usual)
        self.folder.setEnabled(place != "scratch")
        self.check.setEnabled(not self.skip_check.isChecked())
        is_typed = bool(self.check.typed())
        suggested = project["suggested_check"] if project and not is_typed else None
        self.use_check.set(gui_task.USE_CHECK(command=suggested))
        set_shown(self.use_check, bool(suggested), self.check.controls["check"])
        can_skip = bool(project and project["check"] and not is_typed)
        set_shown(self.skip_check, can_skip or self.skip_check.isChecked(), self)
        self._summarise()
        self._keep()

    def _summarise(self) -> None:
        place, sources = self.place.value(), option_words.SOURCES
        usual = "default" if self._usual_place == "copy" else "profile"
        chosen = "batch" if self._is_batch else "typed"
        source = sources[usual if place == self._usual_place else chosen]()
        self._place_source.set(source)
        lines = [(words.WORK_IN(), self.place.currentText(), source)]
        if second := self.second_profile.value():
            lines.append((gui_review.COMPARE_WITH(), second, sources["typed"]()))
        said = [option_words.SETTING(label=a, value=b, source=c) for a, b, c in lines]
        self.summary.setText(
            formats.one_line(formats.join_with_dots(*said, *self.more.summary()), 900)
        )

    def _keep(self) -> None:
        if self._is_restored:
            place = self.place.value()
            kept = {
                "profile": self.profile.value(),
                "folder": self.folder.text() if self.folder.entry.isModified() else "",
                "place": "" if place == self._usual_place else place,
                "second_profile": self.second_profile.value(),
                "skip_check": self.skip_check.isChecked(),
                "options": self.check.typed() | self.more.typed(),
            }
            if kept != self._draft.get("settings"):
                self._draft.set("settings", kept)
