"""Changing one row of keywords.csv, aspects.csv or people.csv. Titles, notes and all other rows stay as they are."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.common.files import write_atomically
from review_pipeline.common.tabular import decode_text, find_header, split_delimited
from review_pipeline.text.lists.files import MAX_LIST_BYTES, match_headers

Loader = Callable[[Path], object]


@dataclass(frozen=True)
class ListRow:
    key: str  # Its name, numbered if the file repeats it.
    values: Mapping[str, str]
    notes: str  # What the user's own columns hold.
    cells: Sequence[str]
    lines: slice


class EditedList:
    """A list's file, open for editing. The caller must hold a lock from making this until it has saved."""

    def __init__(
        self,
        path: Path,
        columns: Sequence[str],
        load: Loader,
        multiline: Sequence[str] = (),
        save_as: Path | None = None,
    ) -> None:
        """Only the columns in `multiline` keep the line breaks of a value. With `save_as`, `path` is only read."""
        self._path, self._columns, self._load, self._multiline = save_as or path, columns, load, multiline
        if path.exists() and path.stat().st_size > MAX_LIST_BYTES:
            raise UserError(f"{path} is larger than {MAX_LIST_BYTES // 1_000_000} MB. Shorten the list.")
        content, hints = path.read_bytes() if path.exists() else b"", (columns[0], f"{columns[0]}s")
        try:
            text = decode_text(content) if content.strip() else ",".join(columns) + "\n"
            line, self._separator, self._header = find_header(text, hints)
            found = list(split_delimited(text, hints)[1])
        except UserError as error:
            raise UserError(f"{path}: {error}") from None
        self._ending = "\r\n" if "\r\n" in text else "\n"
        self._lines = list(io.StringIO(text if text.endswith(("\n", "\r")) else text + self._ending, newline=""))
        self._header_lines = self._span(line)
        named = match_headers([name for name in self._header if name.strip()], columns)
        self._positions = {column: self._header.index(name) for column, name in named.items()}
        self.rows: dict[str, ListRow] = {}
        seen: Counter[str] = Counter()
        for line, cells in found:
            values = {column: "".join(cells[at : at + 1]).strip() for column, at in self._positions.items()}
            if (name := values[columns[0]]) != "```" and any(values.values()):
                seen[name] += 1
                key = name if seen[name] == 1 else f"{name} #{seen[name]}"
                own = (cell.strip() for at, cell in enumerate(cells) if at not in self._positions.values())
                values = dict.fromkeys(columns, "") | values
                self.rows[key] = ListRow(key, values, " · ".join(filter(None, own)), cells, self._span(line))

    def problem(self) -> str | None:
        """Why runs cannot use the list as it stands."""
        return self._refusal("".join(self._lines))

    def save(self, key: str | None, values: Mapping[str, str], cells: Sequence[str] = ()) -> None:
        """Changes the given values of a row, or adds one. `cells` are those of a row that is put back."""
        row, first = None if key is None else self.rows[key], self._columns[0]
        typed = {column: v if column in self._multiline else " ".join(v.splitlines()) for column, v in values.items()}
        values = {**(row.values if row else {}), **typed}
        self._check_alone(values)
        is_new_name = not row or _plain(values[first]) != _plain(row.values[first])
        if is_new_name and any(_plain(each.values[first]) == _plain(values[first]) for each in self.rows.values()):
            raise FieldErrors({first: f"“{values[first]}” is in the list already. Edit that row instead."})
        lines, header, positions = list(self._lines), list(self._header), dict(self._positions)
        for column in (column for column in self._columns if values.get(column) and column not in positions):
            positions[column] = len(header)
            header.append(column)
        cells = [*(row.cells if row else cells), *[""] * len(header)][: len(header)]
        for column, at in positions.items():
            cells[at] = values.get(column, cells[at])
        lines[row.lines if row else slice(len(lines), None)] = [self._line(cells)]
        if header != self._header:
            lines[self._header_lines] = [self._line(header)]
        # A list that is broken in two rows can only be mended one at a time.
        if (refusal := self._refusal("".join(lines))) and not self.problem():
            raise FieldErrors({first: _without_line(refusal)})
        self._write(lines)

    def trial(self, values: Mapping[str, str]) -> object:
        """What a list of only this row would load as. Nothing is saved."""
        values = {column: " ".join(value.splitlines()) for column, value in values.items()}
        self._check_alone(values)
        return self._loaded(self._line(list(values)) + self._line(list(values.values())))

    def remove(self, key: str) -> None:
        lines = list(self._lines)
        del lines[self.rows[key].lines]
        self._write(lines)

    def _check_alone(self, values: Mapping[str, str]) -> None:
        """Checks each value in a list of its own, so that an error can be shown beside its field."""
        first, problems = self._columns[0], {}
        for column in self._columns:
            row = {first: "name", column: values.get(column, "")}
            if refusal := self._refusal(self._line(list(row)) + self._line(list(row.values()))):
                problems[column] = _without_line(refusal)
        if not values.get(first):
            problems[first] = "Fill this in."
        if problems:
            raise FieldErrors(problems)

    def _refusal(self, text: str) -> str | None:
        try:
            self._loaded(text)
        except UserError as error:
            return str(error)
        return None

    def _loaded(self, text: str) -> object:
        with TemporaryDirectory() as folder:
            (trial := Path(folder, self._path.name)).write_bytes(text.encode())
            try:
                return self._load(trial)
            except UserError as error:
                raise UserError(str(error).replace(str(trial), self._path.name)) from None

    def _span(self, line: int) -> slice:
        rest = (self._lines[at] for at in range(line - 1, len(self._lines)))
        next(reader := csv.reader(rest, delimiter=self._separator, skipinitialspace=True))
        return slice(line - 1, line - 1 + reader.line_num)

    def _line(self, cells: Sequence[str]) -> str:
        csv.writer(text := io.StringIO(), delimiter=self._separator, lineterminator=self._ending).writerow(cells)
        return text.getvalue()

    def _write(self, lines: Sequence[str]) -> None:
        text = "".join(lines)
        # Without the mark, Excel reads UTF-8 as Windows-1252.
        write_atomically(self._path.resolve(), text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def _without_line(refusal: str) -> str:
    problem = refusal.partition(": ")[2]
    return problem[:1].upper() + problem[1:]
