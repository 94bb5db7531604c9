<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-cuda-fatbin">
    <comment>CUDA fat binary</comment>
    <glob pattern="*.fatbin"/>
    <magic><match type="little32" offset="0" value="0xBA55ED50"/></magic>
  </mime-type>
  <mime-type type="application/x-cuda-cubin">
    <comment>CUDA binary</comment>
    <glob pattern="*.cubin"/>
  </mime-type>
  <mime-type type="text/x-cuda-ptx">
    <comment>PTX assembly</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.ptx" weight="40"/>
  </mime-type>
</mime-info>
