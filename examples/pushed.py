import ismrmrd
import mrirecon

scanner = ismrmrd.Dataset("scan.h5", mode="r")
reconstructor = mrirecon.Reconstructor(
    scanner.read_xml_header(), lambda image: print("slice", image.counter("slice"), "is ready")
)
for i in range(scanner.number_of_acquisitions()):
    readout = scanner.read_acquisition(i)
    reconstructor.push(readout.getHead(), readout.data, readout.traj)
reconstructor.finish()
