findings:
  intracranial_hemorrhage: {site: intracranial, forms: [hemorrhage + head], en: [ich]}
  intraparenchymal_hemorrhage: {site: brain, is_a: intracranial_hemorrhage, forms: [hemorrhage + brain, contusion + brain], en: [iph, intraparenchymal hemorrhag*, intraparenchymal hematoma, parenchymal hemorrhag*, intraparenchymal bleed, hemorrhagic transformation, hemorrhagic conversion], pt: [hip, hemorragia intraparenquimatosa, hematoma intraparenquimatoso, transformacao hemorragica, avch], hints: [blood + brain]}
  extra_axial_hemorrhage: {site: extra_axial, is_a: intracranial_hemorrhage, forms: [hemorrhage + extra_axial, collection + extra_axial]}
  subdural_hematoma: {site: subdural, is_a: extra_axial_hemorrhage, forms: [hemorrhage + subdural, collection + subdural], en: [sdh, asdh], pt: [hsd, hsda]}
  epidural_hematoma: {site: epidural, is_a: extra_axial_hemorrhage, forms: [hemorrhage + epidural], en: [edh], pt: [hed]}
  epidural_collection: {urgency: critical, site: epidural, forms: [collection + epidural], implies: [epidural_hematoma, abscess]}
  subarachnoid_hemorrhage: {site: subarachnoid, is_a: extra_axial_hemorrhage, forms: [hemorrhage + subarachnoid, blood + subarachnoid], en: [sah, tsah], pt: [hsa]}
  intraventricular_hemorrhage: {site: ventricles, is_a: intracranial_hemorrhage, forms: [hemorrhage + ventricles, thrombosis + ventricles], en: [ivh, intraventricular extension, germinal matrix hemorrhag*, gmh], pt: [hemoventriculo, inundacao ventricular, extensao intraventricular, hiv grau, hpiv]}
  scalp_hematoma: {urgency: minor, site: scalp, forms: [hemorrhage + scalp, laceration + scalp], en: [cephalohematoma]}
  pituitary_apoplexy: {urgency: critical, site: pituitary, forms: [hemorrhage + pituitary], en: [apoplexy], pt: [apoplexia]}
  stroke: {site: brain, forms: [infarct + head cerebral_artery, ischemia + head cerebral_artery, restricted_diffusion + brain head_region cerebral_artery], hints: [low_density + brain, arterial_occlusion, loss_of_gray_white, restricted_diffusion], en: [stroke, cva, penumbra], pt: [avc, avci, acidente vascular]}
  small_vessel_disease: {urgency: minor, site: brain, en: [small vessel ischemi*, small vessel, microvascular ischemi*, microvascular, microangiopath*, leukoaraiosis, svd, white matter change, white matter disease, lacune, lacunae, sv ischemi*, white matter ischemi*], pt: [microangiopat*, leucoaraiose]}
  anoxic_injury: {urgency: critical, site: brain, implies: [cerebral_edema, stroke], en: [anoxic, hypoxic ischemi*, hypoxic, hie], pt: [hipoxico isquemi*, anoxic*], hints: [loss_of_gray_white]}
  cerebral_edema: {urgency: significant, critical_if: severe, site: brain, forms: [edema + intracranial], en: [vasogenic edema]}
  diffuse_cerebral_edema: {urgency: critical, is_a: cerebral_edema, site: brain, hints: [cerebral_edema, effacement + intracranial, loss_of_gray_white, enlargement + brain], en: [diffuse cerebral edema, diffuse brain edema, global cerebral edema, diffuse brain swelling], pt: [edema cerebral difuso]}
  axonal_injury: {urgency: critical, site: brain, implies: [intraparenchymal_hemorrhage], en: [axonal injury, dai, shear injury], pt: [lesao axonal]}
  mass_effect: {urgency: significant, unsided: true, forms: [effacement + intracranial, compression + intracranial], en: [mass effect], pt: [efeito de massa, efeito expansivo]}
  midline_shift: {urgency: critical, unsided: true, site: intracranial, implies: [mass_effect], forms: [displacement + intracranial midline], en: [midline shift, mls, shift of the midline, shift of midline, midline deviation, midline displacement], pt: [desvio da linha media, desvio de linha media, desvio das estruturas da linha media, dlm]}
  brain_herniation: {urgency: critical, site: intracranial, forms: [herniation + head pharynx], implies: [mass_effect], en: [uncal, uncus, transtentorial, tonsillar herniat*, coning, tonsillar descent]}
  subfalcine_herniation: {is_a: midline_shift, en: [subfalcine herniat*, subfalcine], pt: [herniacao subfalcin*, hernia subfalcin*]}
  hydrocephalus: {urgency: critical, acute_only: true, unsided: true, site: ventricles, hints: [enlargement + ventricles], implies: [obstruction], en: [hydroceph*, obstructive hydroceph*, transependymal, shunt malfunction, shunt failure, transependymal edema], pt: [hidrocefal*, hidrocefalia obstrutiva, transependimari*], forms: [hydro + head, dilation + ventricles], loosely: [ventriculomegaly]}
  pneumocephalus: {urgency: critical, site: intracranial, forms: [gas + intracranial], en: [pneumoceph*], pt: [pneumoencefal*, pneumocranio], hints: [gas]}
  arterial_occlusion: {site: cerebral_artery, is_a: thrombosis, forms: [occlusion + cerebral_artery neck_artery head, thrombosis + cerebral_artery neck_artery], en: [lvo, hyperdense mca, dense mca, basilar occlu*, basilar thromb*]}
  venous_sinus_thrombosis: {site: dural_sinus, forms: [thrombosis + dural_sinus, occlusion + dural_sinus], en: [cvst, dvst, empty delta], pt: [tvc]}
  brain_infection: {urgency: critical, site: intracranial, forms: [inflammation + intracranial], en: [encephalitis, meningitis, ventriculitis, cerebritis, meningoencephalitis, leptomeningeal enhancement, herpes encephalitis, herpes simplex encephalitis, hsv encephalitis, herpetic encephalitis], pt: [encefalite, meningite, ventriculite]}
  vascular_malformation: {urgency: significant, en: [arteriovenous malformation, avm, cavernoma], pt: [malformacao arteriovenosa, mav]}
  vasospasm: {urgency: critical, hints: [stenosis], en: [vasospasm], pt: [vasoespasmo]}
  demyelination: {urgency: significant, en: [demyelinat*, multiple sclerosis], pt: [desmieliniz*]}
  sinus_disease: {urgency: minor, site: sinuses, forms: [thickening + sinuses, fluid + sinuses, effusion + sinuses, opacity + sinuses, hemorrhage + sinuses], en: [sinusitis, mucosal thickening, hemosinus], pt: [sinusite, sinusopatia]}
  invasive_ent_infection: {urgency: critical, en: [mastoiditis, invasive fungal, ludwig, orbital cellulitis, postseptal cellulitis, lemierre, invasive fungal _], pt: [mastoidite, celulite orbitaria]}
  retrobulbar_hematoma: {site: orbit, forms: [hemorrhage + orbit]}
  loss_of_gray_white: {urgency: significant, site: brain, en: [loss of gray white, loss of the gray white, insular ribbon, gray white differentiation is lost]}
  retinal_detachment: {urgency: critical, site: globe, en: [retinal detachment, detached retina], pt: [descolamento de retina, descolamento da retina]}
  globe_rupture: {site: globe, forms: [rupture + globe, injury + globe], urgency: critical, en: [open globe]}
  entrapment: {urgency: critical, hints: [herniation + orbit], en: [entrap*], pt: [aprisionament*]}
  epiglottitis: {urgency: critical, site: epiglottis, forms: [thickening + epiglottis, enlargement + epiglottis, edema + epiglottis, inflammation + epiglottis], en: [epiglottitis, supraglottitis, thumb sign, thumbprint sign], pt: [epiglotite]}
  airway_compromise: {urgency: critical, unsided: true, site: airway, forms: [obstruction + airway], hints: [stenosis + airway pharynx, compression + airway, effacement + airway pharynx], en: [airway compromise, threatened airway, airway critically narrow*, critical airway narrow*]}

  cord_compression: {urgency: critical, site: cord, forms: [compression + cord], hints: [effacement + cord, displacement + cord], en: [mscc, compress* the cord, compressing cord, compresses cord, compress* the spinal cord, cord compression, compress* the _ cord], pt: [comprim* a medula, comprim* medula, compressao da medula]}
  cord_injury: {urgency: critical, site: cord, forms: [edema + cord, injury + cord, laceration + cord], hints: [low_density + cord], en: [myelopathy, myelitis], pt: [mielopatia, mielite], loosely: [myelomalacia]}
  cauda_equina_compression: {urgency: critical, site: cauda_equina, forms: [compression + cauda_equina], hints: [effacement + spinal_canal], en: [cauda equina syndrome, ces], pt: [sindrome da cauda equina]}
  canal_stenosis: {urgency: significant, critical_if: never, site: spinal_canal, forms: [stenosis + spinal_canal, compression + spinal_canal], en: [spinal stenosis]}
  foraminal_stenosis: {urgency: minor, critical_if: never, site: foramen, forms: [stenosis + foramen, compression + foramen]}
  disc_herniation: {urgency: significant, site: disc, forms: [herniation + spine, hernia + spine], en: [extrusion, protrusion, bulg*, hnp, disc osteophyte, sequestration, prolapsed disc, disc prolapse], pt: [extrusao, protrusao, abaulamento]}
  spinal_infection: {urgency: critical, site: spine, forms: [inflammation + spine], implies: [osteomyelitis], en: [discitis, diskitis, spondylodiscitis], pt: [discite, espondilodiscite]}
  compression_fracture: {site: vertebra, is_a: fracture, en: [compression fracture, compression fx, compression deformity, wedge deformity, burst, hangman, jefferson, chance fracture], pt: [fratura explosao]}
  spinal_malalignment: {urgency: minor, site: spine, en: [spondylolisthesis, anterolisthesis, retrolisthesis, listhesis, scoliosis, dextroscoliosis, levoscoliosis, kyphosis, spondylolysis, kyphotic, scoliotic, curvature, dextrocurvature, levocurvature, straightening, reversal of lordosis], pt: [espondilolistese, anterolistese, escoliose]}
