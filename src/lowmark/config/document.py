"""Gathers a config and the files that it names into one tree, and says where each entry was written."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lowmark.config import library
from lowmark.config.capabilities import read_in_registry
from lowmark.config.merge import FITTED, merge, overlay
from lowmark.config.origin import add_origin_scorer
from lowmark.config.schema import MOST_SCORERS, Spec
from lowmark.core.errors import ConfigError, Place, choices, excerpt
from lowmark.files.encoding import code_page, open_text
from lowmark.files.entry import Refusal
from lowmark.files.yaml_tree import Key, Map, Seq, place_in, read_yaml, tree_of, typed
from lowmark.judging.llm.settings import LOCAL, is_entailment
from lowmark.judging.rubrics import together
from lowmark.judging.rubrics.base import Rubric
from lowmark.judging.rubrics.registry import find_kind, kind_name

Named = str | os.PathLike[str] | Mapping[str, Any]
"""A name, a path, or the settings themselves."""

_SHAPES = {
    **dict.fromkeys(("dict_type", "model_type"), "a mapping, such as {key: value}"),
    "list_type": "a list, such as [a, b], or lines that start with '- '",
    "string_type": "text, in quotes if it starts with a bracket",
}


class Document:
    def __init__(
        self,
        config: Named,
        judge: Named | None = None,
        flag: str = "--judge",
        is_stored: bool = False,
        run_code: bool = True,
        as_written: bool = False,
        near: Sequence[Path] = (),
    ) -> None:
        """`judge`, which `flag` gave, replaces every scorer's own. A stored run's config may not `run_code`.

        `as_written` reads in every name, and leaves out the prompts that are only implied. `near` are further folders
        in which a mapping's modules are looked for.
        """
        self._as_written = as_written
        self._flag, self.is_stored, self.run_code = flag, is_stored, run_code
        self._kinds: dict[str, type[Rubric]] = {}
        self._roots = [*near, Path.cwd()]
        self._files: dict[str, Path] = {}
        self.name, self.file = "config", None
        if isinstance(config, Mapping):
            tree = tree_of(config, Place("config"))
        else:
            file = Path(config) if Path(config).is_file() else self._find("config", os.fspath(config), None)
            self._roots = [library.project_of(file) or Path.cwd()]
            self.name, self.file, tree = file.stem, file.resolve(), self._read(file)
        self.tree: Map = self._extended(tree, [])
        if isinstance(scorers := self.tree.get("scorers"), Seq):
            add_origin_scorer(self.tree, scorers)
            read_in_registry(self.tree, scorers, lambda name, place: self._read(self._find("config", name, place)))
        entries = [scorer for scorer in scorers if isinstance(scorer, Map)] if isinstance(scorers, Seq) else []
        for scorer in entries:
            if scorer.get("rubric"):
                scorer["rubric"] = self._rubric(scorer["rubric"], scorer.places["rubric"], [])
            own = scorer.get("judge")
            if isinstance(own, Map) and own.get("prompt") and not self._kind_of(scorer).takes_judges_prompt:
                remedy = "Move it to the scorer, as prompts: [...]."
                raise ConfigError("a judge's prompt is for levels rubrics", remedy, own.places["prompt"])
            _borrow_judge(scorer, entries)
        for scorer in entries:
            self._read_in(scorer, judge)
            for later in scorer["escalate"] if isinstance(scorer.get("escalate"), Seq) else ():
                if isinstance(later, Map):
                    self._read_in_escalation(later, scorer)

    def spec(self) -> Spec:
        try:
            return Spec.model_validate(self.tree, context=self._kinds)
        except ValidationError as error:
            raise self._explained(error.errors()[0]) from None

    def refuse(self, at: tuple[Key, ...], cause: str, remedy: str, code: str = "invalid-config") -> ConfigError:
        return ConfigError(cause, remedy, place_in(self.tree, at), code)

    @property
    def projects(self) -> list[Path]:
        """The project that holds the config, and the working folder."""
        return list(dict.fromkeys([*self._roots, Path.cwd()]))

    def folders(self, at: tuple[Key, ...]) -> list[Path]:
        """Where to look for a module that the entry at this path names."""
        return self._folders(place_in(self.tree, at))

    def _kind_of(self, scorer: Map) -> type[Rubric]:
        if (name := kind_name(rubric := scorer.get("rubric"))) not in self._kinds:
            place = rubric.places.get("kind", rubric.place) if isinstance(rubric, Map) else scorer.place
            try:
                self._kinds[name] = find_kind(name, self._folders(place) if self.run_code else None)
            except LookupError as error:
                raise ConfigError(error.args[0], error.args[1], place) from None
        return self._kinds[name]

    def _folders(self, place: Place) -> list[Path]:
        return list(dict.fromkeys([*self._roots_for(place), self._beside(place).resolve(), Path.cwd()]))

    def _extended(self, tree: Map, chain: list[Path]) -> Map:
        base = tree.pop("extends", None)
        if base is None:
            return tree
        place = tree.places["extends"]
        if place.source in self._files:
            chain = [*chain, self._files[place.source]]
        if isinstance(base, str):
            # Skipping the chain lets a project's summaries.yaml extend the library's.
            file = library.search("config", base, self._roots_for(place), self._beside(place), skip=chain)
            if file is None:
                self._find("config", base, place)
                raise ConfigError(f"extending '{base}' leads back to this file", "Remove one of the extends.", place)
            base = self._read(file)
        if not isinstance(base, Map):
            raise ConfigError("extends takes one config", "Write its name or its path.", place)
        return merge(self._extended(base, chain), tree)

    def _rubric(self, rubric: Any, place: Place, chain: list[Path]) -> Any:
        """A rubric's keys replace those of the one that it extends."""
        if isinstance(rubric, str):
            # Skipping the chain lets a project's faithfulness.yaml extend the library's.
            if not (file := library.search("rubric", rubric, self._roots_for(place), self._beside(place), skip=chain)):
                self._find("rubric", rubric, place)
                raise ConfigError(f"extending '{rubric}' leads back to this file", "Remove one of the extends.", place)
            rubric, chain = self._read(file), [*chain, file]
        if not isinstance(rubric, Map) or (base := rubric.pop("extends", None)) is None:
            return rubric
        if not isinstance(base := self._rubric(base, rubric.places["extends"], chain), Map):
            raise ConfigError("extends takes one rubric", "Write its name or its path.", rubric.places["extends"])
        return overlay(base, rubric)

    def _read_in_escalation(self, later: Map, scorer: Map) -> None:
        place = later.places.get("rubric", later.place)
        later.put(
            "rubric", self._rubric(later["rubric"], place, []) if later.get("rubric") else scorer.get("rubric"), place
        )
        self._read_in(later, None)

    def _read_in(self, scorer: Map, override: Named | None) -> None:
        if override is not None and not scorer.get("uses") and any(map(scorer.get, ("rubric", "judge", "panel"))):
            place = Place(self._flag)
            # On the command line, a bare name with a digit in it can be a model, such as gpt-5.4-mini.
            is_model = isinstance(override, str) and any(c.isdigit() for c in override)
            judge = self._judge(tree_of(override, place), place, is_model)
            if not self._as_written and (key := next(filter(scorer.get, FITTED), None)):
                own = self._judge(scorer.get("judge"), scorer.places.get("judge", place), is_model=False)
                if not (isinstance(own, Map) and isinstance(judge, Map) and own.get("model") == judge.get("model")):
                    remedy = f"Leave {self._flag} out, or run `lowmark align` with that judge."
                    raise ConfigError(f"this {key} holds for another judge", remedy, scorer.places[key])
            scorer.put("judge", judge, place)
            scorer.pop("panel", None)
        elif scorer.get("judge"):
            scorer["judge"] = self._judge(scorer["judge"], scorer.places["judge"], is_model=False)
        if isinstance(panel := scorer.get("panel"), Seq):
            panel[:] = [self._judge(judge, panel.places[i], is_model=False) for i, judge in enumerate(panel)]
        self._word(scorer)

    def _judge(self, judge: Any, place: Place, is_model: bool) -> Any:
        if not isinstance(judge, str):
            return judge
        named = library.is_path(judge, "judge") or library.search("judge", judge, self._roots_for(place), Path())
        if named or not (is_model or "/" in judge):
            return self._read(self._find("judge", judge, place))
        return tree_of({"model": judge}, place)

    def _word(self, scorer: Map) -> None:
        """A judge's own prompt is for a `levels` rubric that is asked alone. Any other has its kind's."""
        kind, is_shared = self._kind_of(scorer), typed(scorer.get("together")) is True
        panel = scorer.get("panel")
        judges = [j for j in (scorer.get("judge"), *(panel if isinstance(panel, Seq) else ())) if isinstance(j, Map)]
        judges = [judge for judge in judges if not is_entailment(str(judge.get("model")), judge.get("params"))]
        if self._as_written:
            for judge in (judge for judge in judges if judge.get("prompt")):
                is_used = kind.takes_judges_prompt and not is_shared
                judge["prompt"] = self._prompt(judge["prompt"], judge.places["prompt"]) if is_used else None
            self._read_prompts(scorer)
            return
        if kind.choice_prompt and any(str(judge.get("model")).startswith(LOCAL) for judge in judges):
            # That is all that a local chat model can be asked.
            scorer.put("explain", False, scorer.place)
            scorer.put("logprobs", True, scorer.place)
        own = (typed(scorer.get("explain")) is False and kind.choice_prompt) or kind.prompt
        if not scorer.get("prompts") and (is_shared or not kind.takes_judges_prompt):
            place, prompt = scorer.places.get("rubric", scorer.place), together.PROMPT if is_shared else own
            scorer.put("prompts", tree_of([{"template": prompt} if "{{" in prompt else prompt], place), place)
        prompts = self._read_prompts(scorer)
        for judge in judges:
            at = judge.places.get("prompt") or scorer.places.get("judge") or scorer.places["panel"]
            judge.put("prompt", None if prompts else self._prompt(judge.get("prompt") or own, at), at)

    def _read_prompts(self, scorer: Map) -> Any:
        if isinstance(prompts := scorer.get("prompts"), Seq):
            prompts[:] = [self._prompt(prompt, prompts.places[i]) for i, prompt in enumerate(prompts)]
        return prompts

    def _prompt(self, prompt: Any, place: Place) -> Any:
        if not isinstance(prompt, str):
            return prompt
        file = self._find("prompt", prompt, place)
        with open_text(file, code_page(file)) as text:
            return tree_of({"template": text.read()}, Place(_shown(file)))

    def _find(self, kind: str, name: str, place: Place | None) -> Path:
        roots = self._roots_for(place)
        if file := library.search(kind, name, roots, self._beside(place)):
            return file
        raise library.not_found(kind, name, roots, place)

    def _read(self, file: Path) -> Map:
        self._files[_shown(file)] = file.resolve()
        return read_yaml(Path(_shown(file)))

    def _roots_for(self, place: Place | None) -> list[Path]:
        own = place and place.source in self._files and library.project_of(self._files[place.source])
        return [own, *self._roots] if own else self._roots

    def _beside(self, place: Place | None) -> Path:
        return self._files[place.source].parent if place and place.source in self._files else Path()

    def _explained(self, error: Any) -> ConfigError:
        at: tuple[Key, ...] = error["loc"]
        if isinstance(refusal := error.get("ctx", {}).get("error"), Refusal):
            return self.refuse((*at, *refusal.under), str(refusal), refusal.remedy, refusal.code)
        # pydantic adds the members of a union to the path.
        key = next((k for k in reversed(at) if isinstance(k, str) and k.isidentifier() and k != "str"), "config")
        if error["type"] == "missing":
            return self.refuse(at, f"'{key}' is missing", f"Add {key}. `lowmark check --schema` describes every key.")
        if error["type"] == "too_long" and key == "scorers":
            return self.refuse((*at, MOST_SCORERS), f"there are more than {MOST_SCORERS} scorers", "Split the config.")
        if error["type"] in _SHAPES:
            return self.refuse(at, f"'{key}' has the wrong form", f"Write {_SHAPES[error['type']]}.")
        remedy = error["msg"].removeprefix("Value error, ").replace("Input", "It").replace(" after validation", "")
        value = "this value" if key.startswith("api_") else excerpt(error["input"])
        return self.refuse(at, f"'{key}' cannot be {value}", f"{remedy}.")


def _borrow_judge(scorer: Map, scorers: list[Map]) -> None:
    if (name := scorer.pop("judge_of", None)) is None or scorer.get("judge") or scorer.get("panel"):
        return
    lenders = {str(other.get("id")): other for other in scorers if other.get("judge") or other.get("panel")}
    if not (lender := lenders.get(str(name))):
        cause = f"there is no scorer {excerpt(name)} with a judge"
        raise ConfigError(cause, choices(str(name), lenders), scorer.places["judge_of"])
    for key in (key for key in ("judge", "panel") if lender.get(key)):
        scorer.put(key, tree_of(lender[key], lender.places[key]), lender.places[key])


def _shown(file: Path) -> str:
    """A path as short as it can be while it still opens."""
    whole, here = file.absolute(), Path.cwd()
    return str(whole.relative_to(here) if whole.is_relative_to(here) else whole)
