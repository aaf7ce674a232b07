"""What every channel does. A new kind subclasses `Channel` and is added to `Channels.to`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from report.model.alerts import Destination
from report.model.message import Message

FileNamer = Callable[[Message], str | None]


@dataclass(frozen=True)
class Attachment:
    file_name: str
    content: bytes


class Channel(ABC):
    """A way to send people a message. It reports a failure as a ReportError that holds no secret."""

    # The name that users see, such as "mail to data@example.com".
    name: str
    # The key stays the same for the same recipients from run to run, and gives no secret away.
    key: str
    # A pager gets one subject's alerts at a time, whatever the grouping.
    is_pager = False
    # Only a channel that can carry a file has this.
    _file_name: FileNamer | None = None

    @abstractmethod
    def post(self, message: Message, attachment: Attachment | None = None) -> None: ...

    @abstractmethod
    def preview(self, message: Message, attachment: Attachment | None = None) -> dict[str, bytes]:
        """Returns what `post` would send, by file name, and makes no request."""

    def attachment_name(self, message: Message) -> str | None:
        """Returns a name for the report's file, or None if the file is not to go with this message."""
        return self._file_name(message) if self._file_name else None

    def is_too_large(self, message: Message) -> bool:
        """Whether the alerts in this message should be split over several."""
        return False

    def destinations(self) -> list[Destination]:
        return [Destination(self.key, self.key)]

    def only_to(self, addresses: Iterable[str]) -> "Channel":
        """Returns the channel for some of its recipients. Only mail has more than one."""
        return self
