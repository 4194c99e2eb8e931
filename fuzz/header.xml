<?xml version="1.0"?>
<h:ismrmrdHeader xmlns:h="http://www.ismrm.org/ISMRMRD">
  <subjectInformation><patientName>&lt;name&#233;</patientName></subjectInformation>
  <measurementInformation>
    <measurementDependency><dependencyType>Noise</dependencyType><measurementID>1</measurementID></measurementDependency>
  </measurementInformation>
  <acquisitionSystemInformation>
    <systemVendor>SIEMENS</systemVendor>
    <relativeReceiverNoiseBandwidth>0.8</relativeReceiverNoiseBandwidth>
    <coilLabel><coilName>A</coilName></coilLabel>
  </acquisitionSystemInformation>
  <encoding>
    <encodedSpace><matrixSize><x>+8</x><y>8e0</y></matrixSize></encodedSpace>
    <trajectoryDescription>
      <identifier>ConventionalEPI</identifier>
      <userParameterLong><name>flatTopTime</name><value>240</value></userParameterLong>
    </trajectoryDescription>
    <parallelImaging><multiband><multiband_factor>1</multiband_factor></multiband></parallelImaging>
  </encoding>
  <sequenceParameters><TE>2</TE><TI>3</TI><echo_spacing>0.5</echo_spacing></sequenceParameters>
  <userParameters><userParameterLong><name>MultiBandFactor</name><value>1</value></userParameterLong></userParameters>
</h:ismrmrdHeader>
