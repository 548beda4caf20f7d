<chartSpace xmlns="http://schemas.openxmlformats.org/drawingml/2006/chart" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">
<date1904 val="0"/><style val="2"/><chart>
<title><tx><rich><a:bodyPr rot="0"/><a:p><a:r><a:rPr sz="1400" b="1"/><a:t>Sales</a:t></a:r></a:p></rich></tx><overlay val="0"/></title>
<plotArea><layout><manualLayout><layoutTarget val="inner"/><xMode val="edge"/><yMode val="edge"/><x val="0.1"/><y val="0.2"/><w val="0.6"/><h val="0.6"/></manualLayout></layout>
<barChart><barDir val="col"/><grouping val="clustered"/><varyColors val="1"/>
<ser><idx val="0"/><order val="0"/><tx><v>North</v></tx>
<spPr><a:solidFill><a:srgbClr val="FF0000"/></a:solidFill><a:ln w="12700"><a:prstDash val="dash"/></a:ln></spPr>
<marker><symbol val="diamond"/><size val="7"/></marker><dPt><idx val="1"/><explosion val="10"/></dPt>
<dLbls><numFmt formatCode="#,##0.0;(0%)" sourceLinked="0"/><dLblPos val="outEnd"/><showVal val="1"/><showPercent val="1"/><showCatName val="1"/></dLbls>
<trendline><trendlineType val="poly"/><order val="2"/><period val="2"/><forward val="1"/><dispRSqr val="1"/><dispEq val="1"/></trendline>
<errBars><errDir val="y"/><errBarType val="both"/><errValType val="percentage"/><val val="5"/></errBars>
<cat><numLit><formatCode>d MMM yy</formatCode><ptCount val="3"/><pt idx="0"><v>46000</v></pt><pt idx="1"><v>46031</v></pt><pt idx="2"><v>46062</v></pt></numLit></cat>
<val><numLit><ptCount val="3"/><pt idx="0"><v>4</v></pt><pt idx="1"><v>-2.5</v></pt><pt idx="2"><v>30</v></pt></numLit></val>
<xVal><numLit><pt idx="0"><v>1</v></pt><pt idx="1"><v>2</v></pt><pt idx="2"><v>5</v></pt></numLit></xVal>
<yVal><numLit><pt idx="0"><v>3</v></pt><pt idx="1"><v>8</v></pt><pt idx="2"><v>6</v></pt></numLit></yVal>
<bubbleSize><numLit><pt idx="0"><v>1</v></pt><pt idx="1"><v>4</v></pt></numLit></bubbleSize><smooth val="1"/></ser>
<gapWidth val="150"/><overlap val="10"/><firstSliceAng val="30"/><holeSize val="50"/><axId val="1"/><axId val="2"/></barChart>
<catAx><axId val="1"/><scaling><orientation val="minMax"/></scaling><tickLblSkip val="1"/><tickMarkSkip val="1"/><baseTimeUnit val="months"/><majorUnit val="1"/><crosses val="autoZero"/></catAx>
<valAx><axId val="2"/><scaling><logBase val="0"/><max val="40"/><min val="-10"/></scaling><majorGridlines/><minorGridlines/><majorTickMark val="out"/><crossesAt val="0"/><crossBetween val="between"/><majorUnit val="10"/><minorUnit val="5"/></valAx>
</plotArea><legend><legendPos val="r"/><legendEntry><idx val="0"/></legendEntry></legend><dispBlanksAs val="gap"/></chart></chartSpace>
