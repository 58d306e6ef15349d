<?xml version="1.0" encoding="UTF-8"?>
<java version="21.0.4" class="java.beans.XMLDecoder">
 <object class="org.opengrok.indexer.configuration.Configuration" id="Configuration0">
  <void property="authenticationTokens">
   <void method="add"><string>old-token</string></void>
  </void>
  <void property="bugPage"><string>https://bugs.example.org/show?id=</string></void>
  <void property="bugPattern"><string>\bBUG-(\d+)\b</string></void>
  <void property="dataRoot"><string>/var/opengrok/data</string></void>
  <void property="groups">
   <void method="put">
    <string>retail</string>
    <object class="org.opengrok.indexer.configuration.Group" id="Group0">
     <void property="name"><string>retail</string></void>
     <void property="pattern"><string>shop.*</string></void>
     <void property="subgroups">
      <void method="add">
       <object class="org.opengrok.indexer.configuration.Group" id="Group1">
        <void property="name"><string>back office</string></void>
        <void property="parent"><object idref="Group0"/></void>
        <void property="pattern"><string>ledger</string></void>
       </object>
      </void>
     </void>
    </object>
   </void>
   <void method="put"><string>back office</string><object idref="Group1"/></void>
  </void>
  <void id="IgnoredNames0" property="ignoredNames">
   <void id="IgnoredDirs0" property="ignoredDirs">
    <void property="items">
     <void method="add"><string>node_modules</string></void>
     <void method="add"><string>*/shop/generated/*</string></void>
    </void>
   </void>
   <void id="IgnoredFiles0" property="ignoredFiles">
    <void property="items">
     <void method="add"><string>*.min.js</string></void>
    </void>
   </void>
  </void>
  <void property="pluginStack">
   <void property="stack">
    <void method="add">
     <object class="org.opengrok.indexer.authorization.AuthorizationPlugin">
      <void property="name"><string>opengrok.auth.plugin.UserPlugin</string></void>
     </object>
    </void>
   </void>
  </void>
  <void property="projects">
   <void method="put">
    <string>shop</string>
    <object class="org.opengrok.indexer.configuration.Project">
     <void property="indexed"><boolean>true</boolean></void>
     <void property="name"><string>shop</string></void>
     <void property="path"><string>/shop</string></void>
    </object>
   </void>
   <void method="put">
    <string>ledger</string>
    <object class="org.opengrok.indexer.configuration.Project">
     <void property="historyEnabled"><boolean>false</boolean></void>
     <void property="name"><string>ledger</string></void>
     <void property="path"><string>/ledger</string></void>
     <void property="tabSize"><int>4</int></void>
    </object>
   </void>
  </void>
  <void property="projectsEnabled"><boolean>true</boolean></void>
  <void property="sourceRoot"><string>/var/opengrok/src</string></void>
  <void property="webappLAF"><string>polished</string></void>
 </object>
</java>
