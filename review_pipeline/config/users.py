"""Who may sign in to a home, with which role and for which groups.

The list is one private file under `data/`. It is in neither the archive nor the backup.
"""

import re
import secrets
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.common.files import write_privately
from review_pipeline.config.roles import Role, RoleName
from review_pipeline.reviews.groups import group_key
from review_pipeline.reviews.user_actions import COMMAND_LINE, OWNER

MAX_NAME_LENGTH = 60
_EMAIL = re.compile(r"[\w.+'-]{1,64}@[A-Za-z0-9-]{1,63}(\.[A-Za-z0-9-]{1,63}){1,6}", re.ASCII)


@dataclass(frozen=True)
class User:
    name: str
    role_name: RoleName
    groups: tuple[str, ...] | None  # None for the whole home. Empty once all of their groups have ended.
    email: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(8))  # A later user of the same name has another.

    @property
    def role(self) -> Role:
        role = Role[self.role_name.upper()]
        return Role.OPERATOR if role is Role.OWNER and self.groups is None else role

    @property
    def actor(self) -> str:
        """What their actions are recorded under. A name alone can be another group's, or pass to a later user."""
        return OWNER if self == HOME_OWNER else f"{self.name} <{self.id}>"

    def is_in(self, group: str) -> bool:
        return self.groups is None or group_key(group) in map(group_key, self.groups)

    def works_with(self, other: "User") -> bool:
        """Whether the two have a group in common, and so may know of each other."""
        return self.groups is None or other.groups is None or any(map(self.is_in, other.groups))

    def sees_more_than(self, other: "User") -> bool:
        """Whether this user has a group, or the whole home, that the other lacks."""
        return other.groups is not None and (self.groups is None or not all(map(other.is_in, self.groups)))

    def manages(self, other: "User") -> bool:
        """Whether this user may see, change and remove the other: an owner of all of the other's groups."""
        if self.role is Role.OPERATOR:
            return True
        return self.role is Role.OWNER and bool(other.groups) and all(map(self.is_in, other.groups or ()))


HOME_OWNER = User(OWNER, "owner", None, id="home")  # Whoever has the home's own link, or its files.
_FILE_FORMAT = TypeAdapter(list[User])


class Users:
    """The invited users. Each call reads the file, so a change by another process counts at once."""

    def __init__(self, data_folder: Path) -> None:
        self._file = data_folder / "users.json"

    def exist(self) -> bool:
        return self._file.exists()

    def all(self) -> list[User]:
        try:
            return _FILE_FORMAT.validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return []
        except ValidationError:
            raise UserError(f"{self._file} is damaged. Delete it, and invite everyone again.") from None

    def get(self, user_id: str) -> User | None:
        return HOME_OWNER if user_id == HOME_OWNER.id else next((u for u in self.all() if u.id == user_id), None)

    def save(self, user: User, by: User = HOME_OWNER) -> User:
        """Adds the user, or replaces the one with that id.

        A group's owner may take a name that another group has, since a refusal would tell them of that person.
        """
        user = _checked(user)
        with self._editing() as users:
            others = [each for each in users if each.id != user.id]
            is_new = len(others) == len(users)
            namesakes = (each for each in others if name_key(each.name) == name_key(user.name))
            if any(each.works_with(user) or (is_new and by.groups is None) for each in namesakes):
                raise FieldErrors({"name": f"There is a user called “{user.name}” already."})
            users[:] = [*others, user]
        return user

    def remove(self, user: User) -> None:
        with self._editing() as users:
            users[:] = [each for each in users if each.id != user.id]

    def keep_groups(self, names: Collection[str]) -> None:
        """Takes every other group from its users, so that a later group of the same name does not get them."""
        kept = set(map(group_key, names))
        if any(group_key(name) not in kept for user in self.all() for name in user.groups or ()):
            with self._editing() as users:
                users[:] = [
                    replace(user, groups=user.groups and tuple(name for name in user.groups if group_key(name) in kept))
                    for user in users
                ]

    @contextmanager
    def renaming_group(self, old_name: str | None, name: str | None) -> Iterator[None]:
        """Puts the old group's users in the new one, once the block has renamed it in the settings."""
        ids = {user.id for user in self.all() if old_name and user.groups and user.is_in(old_name)}
        yield
        if ids and name:
            with self._editing() as users:
                users[:] = [
                    replace(user, groups=(*user.groups, name))
                    if user.id in ids and user.groups is not None and not user.is_in(name)
                    else user
                    for user in users
                ]

    @contextmanager
    def _editing(self) -> Iterator[list[User]]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._file.with_suffix(".lock")):
            yield (users := self.all())
            if users:
                write_privately(self._file, _FILE_FORMAT.dump_json(_by_name(users), indent=1))
            else:
                self._file.unlink(missing_ok=True)


def name_in(actor: str) -> str:
    """The name in a `User.actor`."""
    return actor.rsplit(" <", 1)[0]


def name_key(name: str) -> str:
    """A key that is equal for two spellings of one name."""
    return group_key("".join(letter for letter in name if unicodedata.category(letter) != "Cf"))


def _by_name(users: Sequence[User]) -> list[User]:
    return sorted(users, key=lambda user: (name_key(user.name), user.id))


def _checked(user: User) -> User:
    name, email, problems = " ".join(user.name.split()), user.email.strip(), {}
    if not name_key(name) or len(name) > MAX_NAME_LENGTH or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        problems["name"] = f"Give a name of up to {MAX_NAME_LENGTH} letters."
    elif name_key(name) in (OWNER, COMMAND_LINE):
        problems["name"] = f"The app keeps the name “{name}” for itself. Give the person’s own name."
    if email and not _EMAIL.fullmatch(email):
        problems["email"] = "Give one email address, such as pat@example.com."
    if problems:
        raise FieldErrors(problems)
    return replace(user, name=name, email=email)
