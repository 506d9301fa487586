<?xml version="1.0" encoding="UTF-8"?>
<tileset name="props" tilewidth="16" tileheight="16">
 <tile id="0"><objectgroup><object id="1" x="4" y="4" width="8" height="8"/></objectgroup></tile>
 <tile id="1"><properties><property name="Collides" type="bool" value="true"/></properties></tile>
 <tile id="2" type="Chest"><properties><property name="collides" type="bool" value="false"/></properties></tile>
</tileset>
