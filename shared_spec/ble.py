"""How the watch appears over Bluetooth. The protocol's frames run through these two characteristics as bytes."""

from shared_spec.portable import const

SERVICE = "d3a70001-6b1c-4f0e-9a57-77c2e1b4a9f5"
TO_WATCH = "d3a70002-6b1c-4f0e-9a57-77c2e1b4a9f5"  # written, and only over a link that a passkey has authenticated
FROM_WATCH = "d3a70003-6b1c-4f0e-9a57-77c2e1b4a9f5"  # notified

MTU = const(247)
ADVERTISE_US = const(40_000)

# Of the system's internal heap, before the radio starts. Estimated from ESP-IDF's configuration: 21 kB of packet
# buffers, 10 kB for two tasks' stacks and about 10 kB for the controller, with a tenth to spare.
START_FREE_BYTES = const(45_000)
START_BLOCK_BYTES = const(8000)


# Eight characters are all that an advertisement has room for beside the service.
def name_of(watch_id: str) -> str:
    return "WW-" + watch_id[-5:]
