"""Tells motion sensors apart by their ids, and names the registers that a report may read. Unloaded between uses."""

from shared_spec.portable import TYPE_CHECKING

if TYPE_CHECKING:
    from machine import I2C

    from wristwake.drivers.imu import Imu

# The driver's class, whose module has the same name in lower case; its addresses; the register of its id; its ids.
_SENSORS = (
    ("Bma423", b"\x18\x19", 0x00, b"\x13\x16"),
    ("Lsm6ds3", b"\x6a\x6b", 0x0F, b"\x69\x6a"),
    ("Qmi8658", b"\x6a\x6b", 0x00, b"\x05"),
    ("Mpu6886", b"\x68\x69", 0x75, b"\x19"),
    ("Mpu6050", b"\x68\x69", 0x75, b"\x68\x70\x98"),  # modules sold as one may hold an MPU6500 or an ICM-20689
)

_BMA = b"\x00\x02\x03\x2a\x40\x41\x45\x46\x47\x48\x49\x53\x55\x58\x7c\x7d"
_LSM = b"\x0f\x06\x07\x08\x0a\x0d\x10\x11\x12\x15\x16\x3a\x3b"
_MPU6050 = b"\x75\x19\x1a\x1b\x1c\x23\x37\x38\x6a\x6b\x6c"
_AXP = b"\x03\x00\x01\x12\x26\x27\x28\x29\x30\x31\x32\x33\x35\x36\x40\x41\x42\x43\x44\x4a\x82\x84\x90"

# By the driver's name. Reading these changes nothing, and none holds motion or the time.
SAFE_REGISTERS = {
    "BMA423": _BMA,
    "BMA456": _BMA,
    "QMI8658": b"\x00\x01\x02\x03\x04\x06\x08\x09\x0a\x13\x14\x15\x16",
    "LSM6DS3": _LSM,
    "LSM6DS3TR-C": _LSM,
    "MPU6050": _MPU6050,
    "MPU6886": _MPU6050 + b"\x1d\x60\x61\x69",
    "AXP192": _AXP,
    "AXP202": _AXP,
    "AXP2101": b"\x03\x00\x01\x15\x16\x18\x20\x21\x24\x27\x30\x40\x41\x42\x50\x61\x62\x63\x64\x6a\x80\x90\x92\x93\x94",
    "PCF8563": b"\x00\x01\x0d\x0e",
}


def find_imu(i2c: "I2C") -> "Imu":
    strangers: dict[int, dict[int, int]] = {}  # by address, what each register of an id held
    for address in i2c.scan():
        for driver, addresses, register, ids in _SENSORS:
            if address in list(addresses):
                chip_id = strangers.setdefault(address, {})[register] = i2c.readfrom_mem(address, register, 1)[0]
                if chip_id in list(ids):
                    module = __import__("wristwake.drivers." + driver.lower(), None, None, [driver])
                    return getattr(module, driver)(i2c, address)
    for address, read in strangers.items():
        held = ", ".join("0x%02x in 0x%02x" % (read[register], register) for register in sorted(read))
        raise OSError("the chip at I2C 0x%02x has no driver (its id: %s); see the list of sensors" % (address, held))
    raise OSError("no supported motion sensor answers; check the wiring and the settings sda_pin and scl_pin")
