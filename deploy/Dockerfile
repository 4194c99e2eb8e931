# A server for the CPU. From the top of the checkout:
#   docker build -f deploy/Dockerfile -t mrirecon .
#   docker run --rm --stop-timeout 900 -p 127.0.0.1:9002:9002 mrirecon
FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN ./run build cpu mrirecon

FROM debian:12-slim AS program
RUN apt-get update && apt-get install -y --no-install-recommends libfftw3-single3 libfmt9 libgomp1 libhdf5-103-1 \
    libinsighttoolkit5.2 libismrmrd1.8 libpng16-16 libpugixml1v5 && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/build-cpu/bin /opt/mrirecon/bin
COPY --from=build /source/build-cpu/lib /opt/mrirecon/lib
USER nobody
EXPOSE 9002

# For a Siemens scanner. docs/server.md has the command that gives DESCRIPTION.
FROM program AS open-recon
ARG DESCRIPTION
RUN test -n "$DESCRIPTION"
LABEL "com.siemens-healthineers.magneticresonance.openrecon.metadata:1.1.0"="$DESCRIPTION"
CMD ["/opt/mrirecon/bin/mrirecon", "serve", "--host", "0.0.0.0", "--parameter", "pixels=uint16"]

FROM program
ENTRYPOINT ["/opt/mrirecon/bin/mrirecon", "serve", "--host", "0.0.0.0"]
