<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ title }}</ShortName>
  <Description>Search source code</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Url type="text/html" template="{{ url }}{searchTerms}"/>
</OpenSearchDescription>
