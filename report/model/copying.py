"""One `replace` for both kinds of record.

Most are msgspec's Structs, which are several times quicker to define and to make. Settings are dataclasses.
"""

import dataclasses
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

if TYPE_CHECKING:
    # mypy checks the fields that are given to this one, for a Struct too.
    from dataclasses import replace as replace
else:

    def replace(record: Any, /, **changes: Any) -> Any:
        return (structs if isinstance(record, Struct) else dataclasses).replace(record, **changes)
