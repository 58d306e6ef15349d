<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/">
<channel>
  <title>Changes in {{ path }}</title>
  <link>{{ link }}</link>
  <description>The newest commits that changed {{ path }}</description>
  {%- for item in items %}
  <item>
    <title>{{ item.title }}</title>
    <link>{{ item.link }}</link>
    <guid>{{ item.link }}</guid>
    <description>{{ item.description }}</description>
    <pubDate>{{ item.date }}</pubDate>
    <dc:creator>{{ item.author }}</dc:creator>
  </item>
  {%- endfor %}
</channel>
</rss>
