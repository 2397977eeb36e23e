"""A sample message, which shows that an address works."""

from review_pipeline.errors import UserError
from review_pipeline.home import Home
from review_pipeline.outputs.messages.addresses import parse_addresses


def send_sample(home: Home, address: str, group: str | None = None) -> None:
    """To an Apprise address that need not be saved yet. Nothing is recorded, and no error quotes the address."""
    addresses = parse_addresses(address)
    if addresses.unusable or not addresses.channels:
        raise UserError("That is not an address that messages can be sent to. Check it for a slip.")
    for channel in addresses.channels:
        if not channel.send("Your reviews: a sample", "Messages about your reviews will arrive here."):
            raise UserError(
                f"The sample could not be sent by {channel.service}. Check the address, its password and the network."
            )
