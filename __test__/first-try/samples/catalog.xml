<?xml version="1.0" encoding="UTF-8"?>
<!-- Supplier feed -->
<catalog updated="2025-06-01">
  <product sku="0041" category="office">
    <name>Pens &amp; pencils</name>
    <price currency="EUR">4.50</price>
    <stock>120</stock>
  </product>
  <product sku="0107" category="office">
    <name><![CDATA[Paper <A4>]]></name>
    <price currency="EUR">6.25</price>
    <stock>0</stock>
  </product>
  <product sku="0230" category="kitchen">
    <name>Caf&#233; cups</name>
    <price currency="EUR">12.00</price>
    <stock>35</stock>
  </product>
  <product sku="0318" category="kitchen">
    <name>Kettle</name>
    <price currency="EUR">39.90</price>
    <stock>0</stock>
  </product>
</catalog>
