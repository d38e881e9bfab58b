"""What each tool takes. The names and defaults are thoth-mem's, so that its recipes work here."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import CoreSchema, core_schema

from terra_mem.errors import Refused
from terra_mem.store.cards import TYPES
from terra_mem.store.files import Json
from terra_mem.text.words import one_line

_OBSERVATION_TYPES = (
    "decision architecture bugfix pattern config discovery learning session_summary manual"
)
if TYPE_CHECKING:
    ObservationType = str
else:
    ObservationType = Literal[*_OBSERVATION_TYPES.split(), *TYPES]
Scope = Literal["project", "personal"]
Relation = Literal[
    "HAS_TYPE", "IN_PROJECT", "HAS_TOPIC_KEY", "HAS_WHAT", "HAS_WHY", "HAS_WHERE", "HAS_LEARNED"
]

MAX_NAME_CHARS = 1000
_RULES_FORMAT = (
    "Acts that go against this card, to be paused. A rule is broken when its moment comes and all"
    " its keys agree. when: run, edit, delete, commit, push, branch or finish (the end of a turn"
    " that changed files). command: what is run. paths, except_paths: .gitignore patterns. new:"
    " true for a new file. branches: globs. matches, unless_matches: RE2, searched in the command,"
    " each added line, the commit message or the branch's name; skip_comments: true. unless_ran:"
    " commands that must have passed since the last change. unless_changed: files that must change"
    ' too. verdict: pause or warn. Examples: {"when":"run","command":["pip install"]},'
    ' {"when":"edit","paths":["web/client/"]}, {"when":"push","branches":["main"]},'
    ' {"when":["commit","finish"],"paths":["*.py"],"unless_ran":["ruff check"]}.'
    " Keep them narrow, and give none for a matter of taste."
)
_ID_SCHEMA = {"anyOf": [{"type": "string"}, {"type": "number"}]}


def _trimmed(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    """One item may stand without a list, and some models send a list as its JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, list) else [value]


def _field(text: str, **rules: Any) -> Any:
    return Field(description=text, **rules)


class _Id:
    """A string or a number, read as a string."""

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: object) -> Json:
        return dict(_ID_SCHEMA)


Name = Annotated[str, Field(max_length=MAX_NAME_CHARS), BeforeValidator(_trimmed)]
Id = Annotated[Name, _Id()]
Names = Annotated[
    list[Name],
    BeforeValidator(_listed),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}),
]
Rules = Annotated[
    list[Any],
    BeforeValidator(_listed),
    WithJsonSchema({"type": "array", "items": {"type": "object", "additionalProperties": True}}),
]
ProjectName = Annotated[Name, _field("This project's name; the server's own by default.")]
SessionId = Annotated[Id, _field("The host's id of the root session. Never invent one.")]


class ToolParams(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @classmethod
    def input_schema(cls) -> Json:
        schema = cls.model_json_schema(schema_generator=_PlainSchema)
        return {key: schema[key] for key in ("type", "properties", "required") if key in schema}

    def given(self, name: str) -> bool:
        return name in self.model_fields_set

    def unused(self) -> set[str]:
        """The parameters that mean nothing beside the others."""
        return set()


class SaveParams(ToolParams):
    content: str = _field("Markdown. Best as **What**: **Why**: **Where**: **Learned**: lines.")
    kind: Literal["observation", "prompt", "session_summary", "passive_learnings"] = _field(
        "passive_learnings saves each list item under a '## Key Learnings' heading.",
        default="observation",
    )
    title: str = _field("Needed for an observation, unless it answers an ask.", default="")
    type: ObservationType = "manual"
    scope: Scope = _field("personal never leaves this clone.", default="project")
    project: ProjectName = ""
    session_id: SessionId = ""
    topic_key: Name = _field("A stable key; saving to it again updates that card.", default="")
    answers: Id = _field("The ID of the [terra-mem ask ID] line that this answers.", default="")
    rules: Rules = _field(_RULES_FORMAT, default_factory=list)
    paths: Names = _field(".gitignore patterns of the files it is about.", default_factory=list)
    supersedes: Names = _field("The ids of cards that this one retires.", default_factory=list)

    def unused(self) -> set[str]:
        own = {"answers", "rules", "paths", "supersedes"}
        return (set() if self.kind == "observation" else own) | {
            "observation": set(),
            "prompt": {"title", "type", "scope", "topic_key"},
            "session_summary": {"topic_key"} | ({"type"} if self.type != self.kind else set()),
            "passive_learnings": {"title", "type", "topic_key"},
        }[self.kind]


class RecallParams(ToolParams):
    query: str = _field("A question, some words or a pasted error; never syntax.", min_length=1)
    project: ProjectName = ""
    session_id: SessionId = ""
    scope: Scope | None = None
    topic_key: Name = _field("Only the card with exactly this key.", default="")
    type: ObservationType | None = None
    time_from: Name = _field("Created on or after this ISO date or time.", default="")
    time_to: Name = _field("Created on or before this ISO date or time.", default="")
    limit: int = Field(5, ge=1, le=20)
    mode: Literal["compact", "context"] = _field(
        "compact is a line a card; context adds the matching text.", default="compact"
    )
    hyde: bool = _field("Unsupported: it needs a language model.", default=False)
    debug: bool = _field("Show the search terms and the parts of each score.", default=False)


class ContextParams(ToolParams):
    project: ProjectName = ""
    session_id: SessionId = ""
    scope: Scope | None = None
    limit: int = _field("Recent cards to show.", default=20, ge=1, le=10**9)
    max_chars: int = _field("0 is no cap.", default=8000, ge=0)
    recall_query: str = _field("Adds the three best cards for this text.", default="")


class GetParams(ToolParams):
    id: Id = _field("A card's id, with or without obs:, or a prompt's.")
    kind: Literal["observation", "prompt"] = "observation"
    offset: int = _field("The character to start at.", default=0, ge=0)
    max_length: int = Field(50_000, ge=100)
    include_timeline: bool = _field("Add what its session saved before and after.", default=False)
    before: int = Field(5, ge=0, le=20)
    after: int = Field(5, ge=0, le=20)

    def unused(self) -> set[str]:
        return set() if self.include_timeline else {"before", "after"}


class ProjectParams(ToolParams):
    action: Literal["list", "summary", "graph", "topics", "topic", "health"]
    project: ProjectName = ""
    topic_key: Name = _field("Needed for topic; a filter for graph.", default="")
    navigation: Literal["ledger", "neighborhood", "lineage", "community", "superseded"] = _field(
        "The view of the graph.", default="ledger"
    )
    relation: Relation | None = _field("A filter for ledger and neighborhood.", default=None)
    limit: int | None = _field(
        "100 by default; 25 for neighborhood and lineage; 10 for community, summary and topic.",
        default=None,
        ge=1,
        le=500,
    )
    max_chars: int | None = _field(
        "6,000 by default; 8,000 for summary; 4,000 for health."
        " At least 200 for graph and topic; elsewhere 0 is no cap.",
        default=None,
        ge=0,
        le=20_000,
    )
    focus_node_id: Id = _field(
        "Needed for neighborhood: obs:ID, proc:NAME, concept:NAME or topic:KEY.", default=""
    )
    observation_id: Id = _field("The card, for lineage and superseded.", default="")
    continuation: Name = _field("The token that a partial reply ended with.", default="")
    include_superseded: bool = _field("Also cards that are no longer active.", default=False)

    def unused(self) -> set[str]:
        used = {
            "list": "",
            "summary": "",
            "health": "",
            "topics": "continuation include_superseded",
            "topic": "continuation include_superseded topic_key",
            "graph": "continuation include_superseded topic_key navigation "
            + {
                "ledger": "relation",
                "neighborhood": "relation focus_node_id",
                "lineage": "observation_id",
                "superseded": "observation_id",
                "community": "",
            }[self.navigation],
        }[self.action]
        return self.model_fields_set - {"action", "project", "limit", "max_chars", *used.split()}


class SessionParams(ToolParams):
    action: Literal["start", "checkpoint", "summary"]
    project: Name = _field("This project's name.")
    id: SessionId = ""
    directory: Name = _field("Where the session works, for start.", default="")
    content: str = _field("The summary, in markdown; needed for summary.", default="")
    summary: str = _field("Where the work stands, for checkpoint.", default="")

    def unused(self) -> set[str]:
        used = {"start": "directory", "checkpoint": "summary", "summary": "content"}[self.action]
        return {"directory", "summary", "content"} - {used}


def parse_arguments(model: type[ToolParams], arguments: Json) -> ToolParams:
    """Models often send null or "" for what they mean to leave out."""
    required = {name for name, field in model.model_fields.items() if field.is_required()}
    given = {k: v for k, v in arguments.items() if v is not None and (v != "" or k in required)}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = (f"{fault['loc'][0]}: {one_line(fault['msg'], 400)}" for fault in error.errors())
        raise Refused("; ".join(faults)) from None


class _PlainSchema(GenerateJsonSchema):
    """Without null types, which some hosts' models reject, or titles, which only cost tokens."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Json:
        described = super().default_schema(schema)
        return {k: v for k, v in described.items() if k != "default" or v not in (None, "")}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False
