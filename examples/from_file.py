import mrirecon

result = mrirecon.reconstruct("scan.h5", pipeline="sense")
print(result.data.shape, result.report["device"])  # read, phase, slice, frame
print(result.affine)  # as nibabel.Nifti1Image(result.data, result.affine) takes it
