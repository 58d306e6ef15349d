#!/bin/sh
# Stands in for `java` in OpenGrok's tools, so that they run symtrail's indexer:
#   opengrok-reindex-project --java /usr/share/symtrail/opengrok-java.sh ...
# It drops the options of Java, up to and including `-jar FILE`.
while [ $# -gt 0 ] && [ "$1" != -jar ]; do shift; done
if [ $# -lt 2 ]; then
  echo "usage: $0 [JAVA_OPTION...] -jar FILE [INDEXER_OPTION...]" >&2
  exit 2
fi
shift 2
exec "${SYMTRAIL:-symtrail}" index "$@"
