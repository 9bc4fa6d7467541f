"""A DDS peer on the test's second network, which has been told the first one's address.

    peer.py INTERFACE ADDRESS

On both domains it looks for other participants, reads `rt/lowstate` and writes a limp `rt/lowcmd`.
"""

import sys
import time

from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsParticipant
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from unitree_sdk2py.idl.default import unitree_go_msg_dds__LowCmd_
from unitree_sdk2py.idl.unitree_go.msg.dds_ import LowCmd_, LowState_
from unitree_sdk2py.utils.crc import CRC

interface, address = sys.argv[1:]
config = f"""<CycloneDDS><Domain Id="any">
<General><Interfaces><NetworkInterface name="{interface}"/></Interfaces></General>
<Discovery><SPDPInterval>0.5s</SPDPInterval><Peers><Peer Address="{address}"/></Peers></Discovery>
</Domain></CycloneDDS>"""
command = unitree_go_msg_dds__LowCmd_()
command.crc = CRC().Crc(command)

domains = [Domain(number, config) for number in (0, 1)]
participants = [DomainParticipant(number) for number in (0, 1)]
finders = [BuiltinDataReader(each, BuiltinTopicDcpsParticipant) for each in participants]
readers = [DataReader(each, Topic(each, "rt/lowstate", LowState_)) for each in participants]
writers = [DataWriter(each, Topic(each, "rt/lowcmd", LowCmd_)) for each in participants]
while True:
    for _ in range(30):
        for writer in writers:
            writer.write(command)
        time.sleep(0.1)
    others = sum(len(finder.read(100)) - 1 for finder in finders)
    print(f"others {others}, states {sum(len(reader.read()) for reader in readers)}")
