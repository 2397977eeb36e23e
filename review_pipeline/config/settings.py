"""The settings of a home: `review_pipeline.toml`, overridden by `REVIEW_PIPELINE_<NAME>` variables."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from review_pipeline.common.errors import UserError
from review_pipeline.common.tabular import decode_text
from review_pipeline.config.contact import Contact
from review_pipeline.config.group import Color, Group, GroupName, LogoPath
from review_pipeline.config.presets import Preset, TypedPreset
from review_pipeline.config.zones import zone_name
from review_pipeline.reviews.groups import group_key, group_variable_suffix
from review_pipeline.reviews.place_ids import to_place_id
from review_pipeline.reviews.sites import GOOGLE, SITE_NAMES, business_of, is_google
from review_pipeline.reviews.weeks import Calendar

ENV_PREFIX = "REVIEW_PIPELINE_"
MAX_SETTINGS_BYTES = 2_000_000
_GROUPS_LISTED = 10
_STORED = object()  # The context in which a file is read, as against a value that was just typed.


def _zone(name: str, info: ValidationInfo) -> str:
    return zone_name(name, is_stored=info.context is _STORED)


def _day(value: object) -> object:
    if isinstance(value, str) and not re.fullmatch(r"\d{4}-\d\d-\d\d", value.strip()):
        raise ValueError(f"write {value!r} as YYYY-MM-DD")
    return value.strip() if isinstance(value, str) else value


def _plausible_start(day: date) -> date:
    if not date(2005, 1, 1) <= day <= date.today():
        raise ValueError("must lie between 2005 and today")
    return day


def _as_list(value: object) -> object:
    if not isinstance(value, str | list | tuple):
        raise ValueError('write a list in brackets, such as ["one", "another"]')
    return [value] if isinstance(value, str) else value


def _each_group_once(names: tuple[str, ...]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(group_key(name), name)
    return tuple(spellings.values())


def _other_site(site: str) -> str:
    if site == GOOGLE or site not in SITE_NAMES:
        raise ValueError("name another site than Google in lower case, as in { yelp = 3 }")
    return site


def default_start_date() -> date:
    return date.today() - timedelta(weeks=52)


Zone = Annotated[str, AfterValidator(_zone)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Positive = Annotated[float, Field(gt=0, le=1e9)]
PulledSite = Annotated[str, AfterValidator(_other_site)]
PlaceId = Annotated[str, AfterValidator(to_place_id)]
GroupNames = Annotated[tuple[GroupName, ...], BeforeValidator(_as_list), AfterValidator(_each_group_once)]
PlaceIds = Annotated[tuple[PlaceId, ...], BeforeValidator(_as_list), AfterValidator(lambda ids: (*dict.fromkeys(ids),))]


class _Strict(BaseModel):
    # A misspelt budget must be an error, not a silent default. Input is hidden in case a secret was put in the file.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


class Place(Contact, _Strict):
    place_id: PlaceId
    name: str | None = None
    competitor: bool = False
    timezone: Zone | None = None
    always_full: bool = False
    # Fingerprints hold an entry's repr. They take the preset from `Settings.preset_of`, and only where it matters.
    preset: TypedPreset | None = Field(default=None, repr=False)
    groups: GroupNames = ()
    # It may name a place that is no longer listed: were that dropped, the competitor would appear beside everyone.
    competitor_of: PlaceIds = ()
    removed: bool = False  # The entry stays, so that the place comes back as it was.
    link: str | None = None  # The page of a listing on another site. Without one, that listing is not pulled.

    @model_validator(mode="before")
    @classmethod
    def _imply_competitor(cls, fields: object) -> object:
        return {"competitor": True, **fields} if isinstance(fields, dict) and fields.get("competitor_of") else fields

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.competitor_of and not self.competitor:
            raise ValueError("a place with competitor_of is a competitor; drop that or competitor = false")
        if self.place_id in self.competitor_of:
            raise ValueError(f"{self.place_id} cannot be its own competitor")
        if self.link and is_google(self.place_id):
            raise ValueError("only a listing on another site has a link; use `add LINK --listing-of PLACE`")
        if business_of(self.place_id) != self.place_id and (self.groups or self.competitor_of or self.preset):
            raise ValueError(f"a listing follows its business, so change {business_of(self.place_id)} instead")
        return self

    @property
    def is_pulled(self) -> bool:
        return not self.removed and (is_google(self.place_id) or bool(self.link))

    def following(self, business: "Place | None") -> "Place":
        """This listing's entry with what it takes from its business's. Without that one, it counts as removed."""
        if business is None:
            return self.model_copy(update={"removed": True})
        taken = {"competitor": business.competitor, "timezone": business.timezone, "name": self.name or business.name}
        return self.model_copy(update=taken | {"removed": self.removed or business.removed})


class Settings(_Strict):
    model_config = ConfigDict(serialize_by_alias=True)

    warehouse: Annotated[Literal["duckdb", "snowflake"], AnyCase] = "duckdb"
    scorer: Annotated[Literal["auto", "local", "cortex", "off"], AnyCase] = "auto"
    preset: TypedPreset = "general"  # Only the default. A place's is `preset_of`.
    timezone: Zone = "America/Los_Angeles"
    start_date: Annotated[date, BeforeValidator(_day), AfterValidator(_plausible_start)] = Field(
        default_factory=default_start_date
    )
    monthly_budget_usd: float = Field(default=10, ge=0, le=1e9)
    weekly_summary: bool = True
    daily_watch: bool = False
    offline: bool = False
    logo: LogoPath | None = None  # With `color`, the look of what belongs to no group.
    color: Color | None = None
    archive_url: str | None = None
    backup_folder: str | None = None
    model_folder: Path | None = None
    dagster_home: Path | None = None

    usd_per_1000_reviews: Positive = 3
    usd_per_1000_reviews_on: Mapping[PulledSite, Positive] = {}  # Other sites', where they differ from our figures.
    usd_per_1000_places: Positive = 3
    outscraper_path: str | None = Field(default=None, pattern=r"^/[\w/.-]*$")
    outscraper_language: str = "en"
    outscraper_timeout_seconds: Positive = 120
    poll_deadline_seconds: Positive = 3600
    concurrent_pulls: int = Field(default=8, ge=1, le=64)

    cortex_model: str = Field(default="llama3.3-70b", pattern=r"^[\w.-]+$")
    usd_per_ai_credit: Positive = 2.2
    cortex_sentiment_credits_per_million_tokens: Positive = 1.6
    cortex_model_credits_per_million_tokens: Positive | None = None
    snowflake_connection: str | None = None

    language_model: str = ""  # For drafts and translations. `chosen_model` reads it with its address.

    place_names: dict[str, str] = {}  # Of businesses that are known only from files, by id.
    place_contacts: dict[str, Contact] = {}  # Likewise.
    place_presets: dict[str, TypedPreset] = {}  # Likewise.
    group_entries: tuple[Group, ...] = Field(default=(), alias="groups")  # Read them with `group_entry`.
    places: tuple[Place, ...] = ()  # Once read, only those that are pulled. `entry_of` has the others too.
    _written: list[Place] = PrivateAttr(default_factory=list)
    _entries: dict[str, Place] = PrivateAttr(default_factory=dict)
    _removed: dict[str, Place] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.scorer == "cortex" and self.warehouse != "snowflake":
            raise ValueError('scorer = "cortex" needs warehouse = "snowflake"')
        entries = self._entries
        self._written.extend(self.places)
        for place in self.places:
            if entries.setdefault(place.place_id, place) is not place:
                raise ValueError(f"the place {place.place_id} is listed twice")
        for place in self.places:
            if (business_id := business_of(place.place_id)) != place.place_id:
                entries[place.place_id] = place.following(entries.get(business_id))
        self._removed.update({place_id: place for place_id, place in entries.items() if place.removed})
        # Whatever reads `places` may then pay for each. The model is frozen, hence the detour.
        object.__setattr__(self, "places", tuple(place for place in entries.values() if place.is_pulled))
        for group in self.group_entries:
            if self.group_entry(group.name) is not group:
                raise ValueError(f"the group {group.name!r} has two [[groups]] entries; make one of them")
        if clashes := place_clashes(self.places, self.group_entries):
            raise ValueError("\n  ".join(dict.fromkeys(clashes.values())))
        return self

    @cached_property
    def tracked(self) -> Mapping[str, Place]:
        return {place.place_id: place for place in self.places}

    @cached_property
    def competitor_ids(self) -> frozenset[str]:
        """The ids of the tracked places that are competitors."""
        return frozenset(place.place_id for place in self.places if place.competitor)

    @property
    def removed(self) -> Mapping[str, Place]:
        """The places marked as removed. `Directory.shown` also leaves out those whose entries were deleted."""
        return self._removed

    def entry_of(self, place_id: str) -> Place | None:
        """The place's entry, whether it is tracked or removed. A listing that has none takes after its business."""
        if entry := self._entries.get(place_id):
            return entry
        business = self._entries.get(business_of(place_id))
        return business and Place(place_id=place_id).following(business)

    @property
    def written_places(self) -> Sequence[Place]:
        """Every entry as the file has it, without what a listing takes from its business."""
        return self._written

    def is_competitor(self, place_id: str) -> bool:
        """Whether the place, or the business whose listing it is, is a tracked competitor."""
        return business_of(place_id) in self.competitor_ids

    def inputs_of(self, place_id: str) -> object:
        """All that the settings say of one place, for fingerprints. A competitor's groups come from other entries."""
        said = self.entry_of(place_id), self.groups_by_place.get(place_id), self.place_names.get(business_of(place_id))
        return said if (preset := self.preset_of(place_id)) == self.preset else (*said, preset)

    @cached_property
    def groups(self) -> Mapping[str, tuple[str, ...]]:
        """Each group's places, by its name as first spelt: those that name it, and their competitors."""
        spellings: dict[str, str] = {}
        for place in self.places:
            for name in place.groups:
                spellings.setdefault(group_key(name), name)
        members: dict[str, list[str]] = {key: [] for key in sorted(spellings)}
        for place in self.places:
            rivals = [self.tracked[place_id] for place_id in place.competitor_of if place_id in self.tracked]
            for key in {group_key(name) for each in (place, *rivals) for name in each.groups}:
                members[key].append(place.place_id)
        return {spellings[key]: tuple(place_ids) for key, place_ids in members.items()}

    @cached_property
    def groups_by_place(self) -> Mapping[str, Sequence[str]]:
        """`groups` the other way round, for each tracked place. A listing has those of its business."""
        names: dict[str, list[str]] = {place_id: [] for place_id in self.tracked}
        for name, place_ids in self.groups.items():
            for place_id in place_ids:
                names[place_id].append(name)
        return {place_id: names.get(business_of(place_id), []) for place_id in names}

    def group_entry(self, name: str) -> Group:
        """The group's `[[groups]]` entry, or an empty one if the file has none."""
        return self._group_entries_by_key.get(group_key(name)) or Group(name=name)

    @cached_property
    def _group_entries_by_key(self) -> Mapping[str, Group]:
        return {group_key(group.name): group for group in self.group_entries}

    def preset_of(self, place_id: str) -> Preset:
        """The place's own preset, or else its groups', or else the home's. A listing has that of its business.

        A competitor without one takes that of the places that it is compared with: if they differ, the commonest.
        """
        return self._presets.get(business_of(place_id), self.preset)

    def own_preset(self, place_id: str) -> Preset | None:
        """The preset that was given to this very business, if any."""
        entry = self._entries.get(place_id)
        return (entry and entry.preset) or self.place_presets.get(place_id)

    @cached_property
    def presets(self) -> Sequence[Preset]:
        """Those that the places have, the commonest first, and the home's. More than one makes a mixed home."""
        counts = Counter(map(self.preset_of, dict.fromkeys((*self.tracked, *self.place_names, *self.place_presets))))
        return [*dict.fromkeys((*(preset for preset, _ in counts.most_common()), self.preset))]

    @cached_property
    def _presets(self) -> Mapping[str, Preset]:
        def commonest(presets: Iterable[Preset | None]) -> Preset | None:
            counts = Counter(filter(None, presets))
            return max(counts, key=lambda each: (counts[each], each == self.preset), default=None)

        def of_groups(place: Place) -> Preset | None:
            return commonest(self.group_entry(name).preset for name in place.groups)

        def of_competitor(place: Place) -> Preset:
            mates = (mate for name in self.groups_by_place.get(place.place_id, ()) for mate in self.groups[name])
            of_rivals = commonest(map(own.get, place.competitor_of))
            return of_rivals or of_groups(place) or commonest(map(own.get, mates)) or of_all

        businesses = {key: place for key, place in self._entries.items() if business_of(key) == key}
        own = self.place_presets | {
            key: self.own_preset(key) or of_groups(place) or self.preset
            for key, place in businesses.items()
            if not place.competitor
        }
        of_all = commonest(own.get(key) for key, place in self.tracked.items() if not place.competitor) or self.preset
        return own | {
            key: self.own_preset(key) or of_competitor(place) for key, place in businesses.items() if place.competitor
        }

    def find_group(self, text: str) -> str:
        """The group's name as `groups` spells it. Raises UserError if there is no such group."""
        for name in self.groups:
            if group_key(name) == group_key(text):
                return name
        if not self.groups:
            raise UserError(f"There is no group {text!r}, nor any other. Make one with `add PLACE --group NAME`.")
        closest = get_close_matches(text, self.groups, n=_GROUPS_LISTED, cutoff=0)
        raise UserError(f"There is no group {text!r}. Try one of:" + "".join(f"\n  {name}" for name in closest))

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(ZoneInfo(self.timezone), self.start_date)

    @property
    def usd_per_review(self) -> float:
        return self.usd_per_1000_reviews / 1000

    @property
    def usd_per_place(self) -> float:
        """The price of each business that a search returns."""
        return self.usd_per_1000_places / 1000

    def zone_of(self, place_id: str) -> ZoneInfo:
        chosen = self.entry_of(place_id)
        return ZoneInfo((chosen and chosen.timezone) or self.timezone)

    def name_of(self, place_id: str, googles_name: str | None) -> str:
        chosen = self.entry_of(place_id)
        return (chosen and chosen.name) or self.place_names.get(business_of(place_id)) or googles_name or place_id

    def contact_of(self, place_id: str) -> Contact:
        """The phone, email and signature of a place's drafts. A listing has those of its business.

        Each is the place's own, or else its groups'. If they give different ones, it gets none, and its drafts ask.
        A signature names a client, whom another group's readers must not see, so all the groups must give it.
        """
        entry = self.entry_of(business_id := business_of(place_id))
        own, groups = (entry, self.place_contacts.get(business_id)), entry.groups if entry else ()
        found = {}
        for name in Contact.model_fields:
            of_groups = {getattr(self.group_entry(group), name) for group in groups}
            of_groups -= set() if name == "signature" else {None}
            given = (*(getattr(each, name) for each in own if each), *(of_groups if len(of_groups) == 1 else ()))
            found[name] = next(filter(None, given), None)
        return Contact(**{name: value for name, value in found.items() if value})

    @property
    def uses_cortex(self) -> bool:
        return self.warehouse == "snowflake" and self.scorer in ("auto", "cortex")


def place_clashes(places: Sequence[Place], groups: Sequence[Group]) -> dict[str, str]:
    """A message for each place, by id, that does not fit with the other entries."""
    return preset_clashes(places, groups) | competitor_clashes(places) | group_clashes(places)


def preset_clashes(places: Sequence[Place], groups: Sequence[Group]) -> dict[str, str]:
    with_preset = {group_key(group.name): group for group in groups if group.preset}
    clashes = {}
    for place in places:
        givers = [with_preset[key] for key in map(group_key, place.groups) if key in with_preset]
        other = next((group for group in givers if group.preset != givers[0].preset), None)
        if other and not place.preset and not place.competitor:
            clashes[place.place_id] = (
                f"{f'{place.name} ({place.place_id})' if place.name else place.place_id} is in the groups "
                f"{givers[0].name!r} ({givers[0].preset}) and {other.name!r} ({other.preset}), but can have only one "
                "preset; give the place its own, or take it out of one group"
            )
    return clashes


def group_clashes(places: Sequence[Place]) -> dict[str, str]:
    """A message for each place, by id, whose group would share the alerts and folder of an earlier group."""
    first_names: dict[str, str] = {}
    clashes = {}
    for place in places:
        for name in place.groups:
            suffix = group_variable_suffix(name)
            if group_key(first := first_names.setdefault(suffix, name)) != group_key(name):
                clashes[place.place_id] = (
                    f"the groups {first!r} and {name!r} would share a folder and the variable "
                    f"{ENV_PREFIX}ALERT_URLS_{suffix}; spell them alike, or rename one"
                )
    return clashes


def competitor_clashes(places: Sequence[Place]) -> dict[str, str]:
    """A message for each place, by id, whose `competitor_of` holds a competitor, or a name in place of an id."""
    by_id = {place.place_id: place for place in places}
    ids_by_name = {place.name.casefold(): place.place_id for place in places if place.name}
    clashes = {}
    for place in places:
        for rival in place.competitor_of:
            if rival in by_id and by_id[rival].competitor:
                clashes[place.place_id] = (
                    f"{place.place_id} is a competitor of {rival}, which is a competitor itself; "
                    "only your own places have competitors"
                )
            elif rival not in by_id and (meant := ids_by_name.get(rival.casefold())):
                clashes[place.place_id] = f"competitor_of holds ids: write {meant} for {rival!r}"
    return clashes


def read_settings_text(path: Path) -> str:
    if not path.exists():
        return ""
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise UserError(f"{path} is larger than {MAX_SETTINGS_BYTES:,} bytes, which no settings file needs.")
    try:
        return decode_text(path.read_bytes())
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def parse_settings(text: str, environment: Mapping[str, str], path: Path, heading: str | None = None) -> Settings:
    overrides = {
        name: value
        for name in Settings.model_fields
        if name not in ("places", "group_entries") and (value := environment.get(ENV_PREFIX + name.upper()))
    }
    try:
        return _validated(text, tuple(overrides.items()), date.today())
    except ValidationError as error:
        lines = [_explain(problem["loc"], problem["type"], problem["msg"], overrides) for problem in error.errors()]
        raise UserError("\n".join([heading or f"Fix the settings in {path}:", *lines])) from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}. Text needs straight double quotes.") from None


@lru_cache(maxsize=4)
def _validated(text: str, overrides: tuple[tuple[str, str], ...], today: date) -> Settings:
    """Parses the settings. Cached, since one save reads them several times; `today` sets the default start date."""
    return Settings.model_validate(tomllib.loads(text) | dict(overrides), context=_STORED)


def _explain(location: tuple[int | str, ...], kind: str, message: str, overrides: Mapping[str, str]) -> str:
    name = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in location)
    if name in overrides:
        name = f"the variable {ENV_PREFIX}{name.upper()}"
    if kind == "extra_forbidden":
        is_misplaced = len(location) > 1 and location[-1] in Settings.model_fields
        message = (
            f"move it above the first [[{location[0]}]]" if is_misplaced else "no such setting; secrets go in .env"
        )
        if location[-1] == "group":
            message = 'write groups = ["a name"] under the place'
        if location[-1] == "colour":
            message = "write color"
    elif location[:1] == ("groups",) and kind in ("tuple_type", "model_type"):
        message = 'write groups = ["a name"] under a place, and [[groups]] above the name and preset of a group'
    return f"  {name}{': ' if name else ''}{message.removeprefix('Value error, ')}"
