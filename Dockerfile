# docker build -t relan .
# docker run -p 9000:9000 -p 9000:9000/udp -v relan:/var/lib/relan --read-only --stop-timeout 90 -e RELAN_ADMIN_TOKEN relan
FROM debian:12 AS build
COPY . /relan
RUN /relan/scripts/package image

FROM scratch
COPY --from=build /relan/build/packages/image/ /
COPY --from=build --chown=65532:65532 /relan/build/packages/volume/ /var/lib/
USER 65532:65532
ENV RELAN_DATA=/var/lib/relan
VOLUME /var/lib/relan
EXPOSE 9000/tcp 9000/udp
ENTRYPOINT ["/usr/bin/relan"]
CMD ["serve"]
